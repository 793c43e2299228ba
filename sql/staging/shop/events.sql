-- One row an event of a shop. `left_out` numbers the reason why a line is none, if there is one.
with priced as (
    select
        *,
        {% if "totals" in kept %}
        -- The money of a whole order counts once. It is shared among the lines by their own money, or else evenly.
        if(weight > 0, coalesce(own, 0) / weight, 1 / nullif(lines, 0)) as share,
        if(is_in_total and paid is distinct from nullif(weight, 0), paid * share, own) as money,
        least(money, coalesce(refund, 0) + coalesce(order_refund * share, 0)) as refunded,
        order_total is not null and lines > 1 as shared_total,
        refund >= nullif(money, 0) or order_refund >= nullif(paid, 0) as is_all_refunded
        {% else %}
        own as money,
        least(own, coalesce(refund, 0)) as refunded,
        false as shared_total,
        refund >= nullif(own, 0) as is_all_refunded
        {% endif %}
    from ({% include "staging/shop/judged.sql" %})
    {{ "left join totals using (total_key)" if "totals" in kept }}
),

-- A part refund becomes a return beside its purchase.
events as (
    select
        *,
        coalesce(reason, if(
            is_all_refunded and code = $buy and not is_return and coalesce(status, '') not ilike '%part%',
            {{ reasons.index("excluded_status") }}, null
        )) as left_out,
        {% if events.refund or events.order_refund %}
        unnest(if(refunded > 0 and code = $buy and not is_return and left_out is null, [false, true], [false]))
        {% else %}
        false
        {% endif %}
        as is_part_refund
    from priced
    {{ "where coalesce(day, first_day) >= $since" if "scope" in kept }}
)

select
    user_id,
    merchant_id,
    events.item_id,
    {% for key in ("category", "brand") %}
    coalesce(events.{{ key }}_id{{ ", items.%s_id" % key if key in joined }}) as {{ key }}_id,
    {% endfor %}
    day,
    if(is_return or is_part_refund, $return, code)::utinyint as action,
    if(is_part_refund, null, quantity) as quantity,
    if(is_part_refund, refunded, money){{ " * $rates[list_position($currencies, coalesce(currency, ''))]" if events.rates }} as amount,
    order_key,
    {% for name in events.attribute_columns %}
    {{ name }},
    {% endfor %}
    -- The rest only serves to tell what became of each file's lines.
    age,
    status,
    if(money > 0, {{ "coalesce(currency, '')" if events.rates else "currency" }}, null) as currency,
    lowercased,
    was_filled,
    coalesce(shared_total, false) as shared_total,
    is_part_refund,
    left_out
from events
{{ "left join items using (item_id)" if joined }}
