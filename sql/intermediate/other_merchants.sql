-- One row a pair and another merchant that the user bought from, with the share of its buyers who come back.
{% from "intermediate/boundary.sql" import as_of with context %}
select cohort.snapshot_id, cohort.merchant_id, merchant_repeat_share as share
from {{ as_of("(select user_id, merchant_id, purchases_since as day from interactions)") }} as other
join summary_merchant_buyers using (cutoff, merchant_id)
join cohort on cohort.snapshot_id = other.snapshot_id and cohort.merchant_id != other.merchant_id
