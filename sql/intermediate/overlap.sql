-- One row a pair and a brand or category that the user bought anywhere and the merchant has sold.
-- `share` is the part of the merchant's buyers who bought it.
with bought as (
    select user_id, {{ dimension }}_id, sum(buys)::integer as buys from purchase_counts group by all
),

-- Materialised, or the planner may first pair every buyer of a category with every merchant who sells it.
candidates as materialized (
    select user_id, merchant_id, {{ dimension }}_id, buys from cohort join bought using (user_id)
)

select user_id, merchant_id, buys, merchant_{{ dimension }}_buyers::double / merchant_buyers as share
from candidates
join summary_merchant_{{ dimension }}_buyers using (merchant_id, {{ dimension }}_id)
join summary_merchant_buyers using (merchant_id)
