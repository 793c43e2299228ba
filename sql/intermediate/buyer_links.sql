-- One row a user and a merchant that they touched: as little as the latent factors need.
select user_id, merchant_id, buy_days > 0 as has_bought from {{ ref("user_merchants") }}
