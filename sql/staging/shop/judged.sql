{#
One row a current line, with what its order tells. `reason` numbers why it is no event, if it is none. `own` is its
own money, and `total_key` is the same for the lines that share one total.
#}
select
    lines.*,
    case
        when not is_kept then {{ reasons.index("not_kept") }}
        when code is null then {{ reasons.index("ignored_action") }}
        -- A return counts if its purchase does, even when its own status is "refunded".
        when is_cancelled {{ "or is_return and is_void" if "returns" in kept }} or has_excluded_status and not (
            is_return and (
                {{ "is_void is not null and regexp_matches(lower(status), 'refund|return|退') or" if "returns" in kept }}
                {# Of a negative row, these words say what it is, and not what became of a purchase. #}
                {{ "lower(status) in ('refund', 'return', 'returned')" if events.exclude_statuses is none else "false" }}
            )
        )
            then {{ reasons.index("excluded_status") }}
        when day is null then {{ reasons.index("undated") }}
        when user_id is null then {{ reasons.index("anonymous") }}
        when merchant_id is null then {{ reasons.index("no_merchant") }}
        {% if events.exclude_items %}
        when item_id in (from excluded_items) then {{ reasons.index("excluded_item") }}
        {% endif %}
        -- Money alone may be given back.
        when code = $buy and quantity = 0 and not is_return then {{ reasons.index("zero_quantity") }}
    end as reason,
    if(price is null, null, greatest(price - coalesce(discount, 0){{ " - charges" if not events.order_total }}, 0)) as own,
    hash(order_key, order_total, code, if(order_id is null, hash(age, position), 0)) as total_key,
    -- A positive total is no refund.
    not is_return or coalesce(order_total < 0, false) as is_in_total
from (
    {% if "orders" in kept %}
    select lines.* replace (
        {% for name in ("status", "currency", "order_total", "order_discount", "order_refund") %}
        coalesce(lines.{{ name }}, orders.{{ name }}) as {{ name }},
        {% endfor %}
        if(lines.status is null, coalesce(orders.has_excluded_status, false), lines.has_excluded_status) as has_excluded_status,
        coalesce(lines.is_cancelled, orders.is_cancelled) as is_cancelled,
        is_return or coalesce(code = $buy and coalesce(lines.order_total, orders.order_total) < 0, false) as is_return,
        {% set continues %}
        was_filled{% for name in ("status", "order_total") %} or lines.{{ name }} is null and orders.{{ name }} is not null{% endfor %}
        {% endset %}
        {# On a line that is complete in itself, a blank attribute is that line's own. #}
        {% for name in events.attribute_columns %}
        coalesce(lines.{{ name }}, if({{ continues }}, orders.{{ name }}, null)) as {{ name }},
        {% endfor %}
        {{ continues }} as was_filled
    )
    from ({% include "staging/shop/current.sql" %}) as lines
    left join orders using (order_key)
    {% else %}
    {% include "staging/shop/current.sql" %}
    {% endif %}
) as lines
{{ "left join returns using (order_key)" if "returns" in kept }}
