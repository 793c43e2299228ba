-- One row a cutoff: the size of its cohort, and the customers that it leaves out.
with cutoffs as (
    {% include "intermediate/cutoffs.sql" %}

),

customers as (
    select cutoff, count_if(is_member)::bigint as pairs, count_if(is_member and label = 1)::bigint as positives
    from ({% include "intermediate/log_cohort.sql" %}

    )
    group by cutoff, user_id
)

select
    cutoff,
    sum(pairs)::bigint as pairs,
    coalesce(sum(positives), 0)::bigint as positives,
    count(*) filter (pairs > 0) as customers,
    count(*) filter (pairs = 0) as customers_left_out
from customers
group by cutoff
