-- One row a merchant, category and brand.
select merchant_id, category_id, brand_id, bit_or(touched) as touched, count(*) as events
from {{ ref("history") }}
group by all
