-- One row an order with a return under the number of a purchase, and whether that purchase is void.
with lines as not materialized ({% include "staging/shop/current.sql" %}),

numbered as (
    select
        order_key,
        order_id,
        user_id,
        merchant_id,
        day,
        bool_or(is_return) as has_return,
        bool_or(code = $buy and is_kept and not is_return) and coalesce(max(order_total), 0) >= 0 as is_purchase,
        coalesce(
            bool_and(is_cancelled) or bool_and(has_excluded_status) filter (status is not null and not is_return), false
        ) as is_void
    from lines
    semi join (select order_id from lines where is_return) using (order_id)
    group by all
)

select returns.order_key, arg_max(purchases.is_void, purchases.day) as is_void
from numbered as returns
join numbered as purchases using (order_id, user_id, merchant_id)
where returns.has_return and purchases.is_purchase and purchases.day <= returns.day
group by returns.order_key
