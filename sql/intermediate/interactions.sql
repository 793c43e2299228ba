-- One row a user and a merchant that they touched, and the user-merchant matrices that have this cell.
select user_id, merchant_id, true as in_visits, buy_days > 0 as in_purchases from {{ ref("user_merchants") }}
