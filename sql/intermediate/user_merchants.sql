-- One row a user and a merchant that they touched.
select
    user_id,
    merchant_id,
    count(*)::integer as days,
    count_if(clicks > 0)::integer as click_days,
    count_if(buys > 0)::integer as buy_days,
    bit_or(touched) as touched
from {{ ref("visits") }}
group by all
