-- A histogram of a merchant's visitors: one row for all who are alike.
select
    merchant_id,
    days > 1 as came_again,
    {{ touched(spans=[0]) }} as came_on_the_last_day,
    {{ touched([FAVORITE]) }} as is_fan,
    count(*) as visitors
from {{ ref("user_merchants") }}
group by all
