-- The matrix's cells for one user in every $every, with users and merchants numbered in the order of their ids.
select
    merchant_id,
    dense_rank() over (order by user_id) - 1 as user,
    dense_rank() over (order by merchant_id) - 1 as merchant
from ({% include "intermediate/links.sql" %}

)
-- The hash's high bits: its low ones choose the bucket.
where (hash(user_id) >> 32) % $every = 0
