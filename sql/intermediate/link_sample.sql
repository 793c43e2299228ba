-- The matrix's cells for one user in every $every.
select user_id, merchant_id
from ({% include "intermediate/links.sql" %}

)
-- The hash's high bits: its low ones choose the bucket.
where (hash(user_id) >> 32) % $every = 0
