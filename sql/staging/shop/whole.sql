{#
One row a completed line. `order_key` tells orders apart; without a number, the lines of one customer and moment are
one order. `content` tells whether two files hold the same line.
#}
select
    *,
    hash(day_key, if(order_id is null, moment, {{ "reused_at" if "reused" in kept else "null::timestamp" }})) as order_key,
    -- A spreadsheet drops the seconds.
    date_trunc('minute', moment) as minute,
    hash(
        user_id, merchant_id, item_id, category_id, brand_id, code, is_return, quantity, price, is_kept,
        if(order_id is null, hash(minute, order_total, currency), 0)
    ) as content
from ({% include "staging/shop/completed.sql" %})
{{ "left join reused using (day_key, moment)" if "reused" in kept }}
