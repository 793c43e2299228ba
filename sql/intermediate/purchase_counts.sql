-- One row a user, category and brand that they bought.
select user_id, category_id, brand_id, count(*)::integer as buys
from {{ ref("purchases") }}
group by all
