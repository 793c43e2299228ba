-- One row a day with purchases. A user is in one bucket only, so the buckets' counts add up.
select day, count({{ "distinct user_id" if "merchant" in has else "*" }}) as buyers
from {{ days }}
group by day
