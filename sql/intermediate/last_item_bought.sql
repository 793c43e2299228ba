-- One row a pair in the cohort that has bought: the item bought most often on its latest purchase day.
select distinct on (user_id, merchant_id) user_id, merchant_id, item_id, category_id, brand_id
from {{ ref("purchases") }} semi join cohort using (user_id, merchant_id)
group by user_id, merchant_id, item_id, category_id, brand_id, ago
order by ago, count(*) desc, item_id, category_id, brand_id
