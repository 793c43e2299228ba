-- One row a user and a merchant that they bought from.
select user_id, items as items_bought from {{ ref("merchant_buyers") }}
