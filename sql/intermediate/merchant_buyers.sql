-- One row a merchant and a user who bought from it.
select
    merchant_id,
    user_id,
    gender,
    age_range,
    count(*) as buys,
    count(distinct ago) as buy_days,
    count(distinct item_id) as items_bought,
    max(ago) as first_ago
from {{ ref("purchases") }} join {{ ref("profiles") }} using (user_id)
group by all
