-- One row an order's total: what was `paid` for its goods, and the `lines` and the `weight` to share that among.
select
    total_key,
    count(*) filter (is_in_total and reason is null) as lines,
    coalesce(sum(own) filter (is_in_total), 0) as weight,
    -- A total is net of the order's own negative lines, which stay returns.
    coalesce(
        abs(max(order_total)) - max(charges) + coalesce(sum(own) filter (not is_in_total), 0),
        sum(own) filter (is_in_total)
    ) as gross,
    if(gross is null, null, greatest(gross - coalesce(max(order_discount), 0), 0)) as paid
from ({% include "staging/shop/judged.sql" %})
where reason is null or reason = {{ reasons.index("excluded_item") }}
group by total_key
