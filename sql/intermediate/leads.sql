-- One row a pair in the cohort that has bought: the item bought most often on its latest purchase day.
with bought as (
    select user_id, merchant_id, item_id, category_id, brand_id, ago, count(*) as buys
    from {{ ref("purchases") }} semi join cohort using (user_id, merchant_id)
    group by all
)

select distinct on (user_id, merchant_id) user_id, merchant_id, item_id, category_id, brand_id
from bought
order by ago, buys desc, item_id, category_id, brand_id
