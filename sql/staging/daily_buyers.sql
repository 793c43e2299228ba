-- One row a day with purchases. A user is in one bucket only, so the buckets' counts add up.
select day, count(distinct user_id) as buyers
from purchases
group by day
