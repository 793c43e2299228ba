-- One row a pair and a brand or category that the user bought anywhere and the merchant has sold.
-- `share` is the part of the merchant's buyers who bought it.
{% from "intermediate/boundary.sql" import as_of with context %}
with bought as (
    select snapshot_id, {{ dimension }}_id, count(*)::integer as buys from {{ as_of(lines_of(dimension)) }} group by all
),

-- Materialised, or the planner may first pair every buyer of a category with every merchant who sells it.
candidates as materialized (
    select snapshot_id, cutoff, merchant_id, {{ dimension }}_id, buys from cohort join bought using (snapshot_id)
)

select snapshot_id, merchant_id, buys, merchant_{{ dimension }}_buyers::double / merchant_buyers as share
from candidates
join summary_merchant_{{ dimension }}_buyers using (cutoff, merchant_id, {{ dimension }}_id)
join summary_merchant_buyers using (cutoff, merchant_id)
