-- One row a user. A blank age is code 0 and a blank gender code 2.
select
    named.user_id,
    coalesce(users.age_range, 0) as age_range,
    coalesce(users.gender, 2) as gender,
    users.age_range is null or users.gender is null as has_blank_profile
from {{ of | default("(select distinct user_id, user_name from cohort)") }} as named
left join users on users.user_id = user_name
