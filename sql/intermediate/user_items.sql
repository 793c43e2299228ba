-- One row a user and an item of a merchant. To a user, two merchants' items differ, even under one id.
select user_id, merchant_id, item_id, bit_or(touched) as touched
from {{ ref("history") }}
group by all
