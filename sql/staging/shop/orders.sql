-- One row an order whose lines may lack what belongs to all of them, since it often stands on the first line only.
with lines as not materialized ({% include "staging/shop/current.sql" %})

select
    order_key,
    min(status) as status,
    bool_or(has_excluded_status) as has_excluded_status,
    bool_or(is_cancelled) as is_cancelled,
    min(currency) as currency,
    {% for name in events.attribute_columns %}
    max({{ name }}) as {{ name }},
    {% endfor %}
    max(order_total) as order_total,
    max(order_discount) as order_discount,
    max(order_refund) as order_refund
from lines
semi join (
    select order_key
    from lines
    where order_id is not null and (
        is_cancelled {{ "or was_filled" if events.attributes }}
        {% for name in ("status", "currency", "order_total", "order_discount", "order_refund") if events[name] %}
        or {{ name }} is null
        {% endfor %}
    )
) using (order_key)
group by order_key
