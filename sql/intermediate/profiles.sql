-- One row a user who has bought or is in the cohort. A blank age is code 0 and a blank gender code 2.
select
    user_id,
    coalesce(users.age_range, 0) as age_range,
    coalesce(users.gender, 2) as gender,
    users.age_range is null or users.gender is null as has_blank_profile
from (select user_id from cohort union select user_id from {{ ref("purchases") }})
left join users using (user_id)
