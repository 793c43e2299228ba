-- One row an order's total: what was `paid` for its goods, and the `lines` and the `weight` to share that among.
with sums as (
    select
        total_key,
        count(*) filter (is_in_total and reason is null) as lines,
        sum(own) filter (is_in_total and not is_excluded) as goods,
        coalesce(sum(own) filter (is_in_total and is_excluded), 0) as excluded,
        -- A total is net of the order's own negative lines, which stay returns.
        abs(max(order_total)) - max(charges) + coalesce(sum(own) filter (not is_in_total and not is_excluded), 0) as total,
        coalesce(max(order_discount), 0) as discount
    from (
        select *, reason is not distinct from {{ reasons.index("excluded_status") }} as is_excluded
        from ({% include "staging/shop/judged.sql" %})
    )
    where reason is null or is_excluded or reason = {{ reasons.index("excluded_item") }}
    group by total_key
)

select
    total_key,
    lines,
    -- Cancelled lines may or may not have been taken off the total.
    coalesce(goods, 0) + if(total > goods + excluded / 2, excluded, 0) as weight,
    if(coalesce(total, goods) is null, null, greatest(coalesce(total, goods) - discount, 0)) as paid
from sums
where lines > 0
