-- One row an event of a T-mall log.
select
    user_id,
    merchant_id,
    item_id,
    category_id,
    brand_id,
    $calendar[{{ "time_stamp" if stamped else "month * 100 + day" }}] as day,
    action::utinyint as action,
    null::integer as left_out
from ({{ rows }})
