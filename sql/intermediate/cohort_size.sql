-- One row: the size of a cohort, and the customers that it leaves out.
select
    count_if(is_member) as pairs,
    count(distinct user_id) filter (is_member) as customers,
    count(distinct user_id) - customers as customers_left_out
from ({% include "intermediate/log_cohort.sql" %}

)
