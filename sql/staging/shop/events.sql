-- One row an event of a shop. `left_out` numbers the reason why a line is none, if there is one.
{% set has_status = events.status or events.cancelled %}
{% set is_shared = events.order_total or events.order_discount or events.order_refund %}
with lines as not materialized ({% include "staging/shop/current.sql" %}),

{% if events.order and (has_status or is_shared or has_currency) %}
-- What belongs to a whole order may stand on its first line only.
orders as (
    select
        order_key,
        min(status) as status,
        bool_or(has_excluded_status) as has_excluded_status,
        bool_or(is_cancelled) as is_cancelled,
        min(currency) as currency,
        max(order_total) as order_total,
        max(order_discount) as order_discount,
        max(order_refund) as order_refund
    from lines
    {% if not is_shared %}
    semi join (
        from lines where is_cancelled {{ "or status is null" if events.status }} {{ "or currency is null" if has_currency }}
    ) using (order_key)
    {% endif %}
    where order_id is not null
    group by order_key
),

completed as not materialized (
    select lines.* replace (
        {% for name in ("status", "currency", "order_total", "order_discount", "order_refund") %}
        coalesce(lines.{{ name }}, orders.{{ name }}) as {{ name }},
        {% endfor %}
        if(lines.status is null, coalesce(orders.has_excluded_status, false), lines.has_excluded_status) as has_excluded_status,
        coalesce(orders.is_cancelled, lines.is_cancelled) as is_cancelled,
        is_return or coalesce(code = $buy and coalesce(lines.order_total, orders.order_total) < 0, false) as is_return,
        was_filled
            {% for name in ("status", "order_total") %}
            or lines.{{ name }} is null and orders.{{ name }} is not null
            {% endfor %}
            as was_filled
    )
    from lines
    left join orders using (order_key)
),
{% else %}
completed as not materialized (from lines),
{% endif %}

{% if events.order and has_status %}
-- A return under its purchase's number counts if that purchase does, even when its own status is "refunded".
returned as (
    select returns.order_key, arg_max(purchases.has_excluded_status or purchases.is_cancelled, purchases.day) as is_void
    from completed as returns
    join completed as purchases using (order_id, user_id, merchant_id)
    where returns.is_return and purchases.day <= returns.day
        and purchases.code = $buy and purchases.is_kept and not purchases.is_return
    group by returns.order_key
),
{% endif %}

judged as not materialized (
    select
        completed.*,
        case
            when not is_kept then {{ reasons.index("not_kept") }}
            when code is null then {{ reasons.index("ignored_action") }}
            {% if events.order and has_status %}
            when is_return and is_void or is_cancelled or has_excluded_status
                and not (is_return and is_void is not null and regexp_matches(lower(status), 'refund|return|退'))
            {% else %}
            when is_cancelled or has_excluded_status
            {% endif %}
                then {{ reasons.index("excluded_status") }}
            when day is null then {{ reasons.index("undated") }}
            when user_id is null then {{ reasons.index("anonymous") }}
            when merchant_id is null then {{ reasons.index("no_merchant") }}
            {% if events.exclude_items %}
            when list_contains($excluded_items, lower(item_id::varchar)) then {{ reasons.index("excluded_item") }}
            {% endif %}
            -- Money alone may be given back.
            when code = $buy and quantity = 0 and not is_return then {{ reasons.index("zero_quantity") }}
        end as reason,
        if(price is not null, greatest(price - coalesce(discount, 0){{ " - charges" if not events.order_total }}, 0), null) as own
    from completed
    {{ "left join returned using (order_key)" if events.order and has_status }}
),

{% if is_shared %}
-- The money of a whole order counts once. It is shared among the lines by their own money, or else evenly.
sharing as not materialized (
    select
        *,
        hash(order_key, order_total, code, if(order_id is null, hash(age, position), 0)) as total_key,
        -- A positive total is no refund.
        not is_return or coalesce(order_total < 0, false) as is_in_total
    from judged
),

totals as (
    select
        total_key,
        count_if(is_in_total and reason is null) as lines,
        coalesce(sum(own) filter (is_in_total), 0) as weight,
        -- A total is net of the order's own negative lines, which stay returns.
        coalesce(
            abs(max(order_total)) - max(charges) + coalesce(sum(own) filter (not is_in_total), 0),
            sum(own) filter (is_in_total)
        ) as gross,
        if(gross is not null, greatest(gross - coalesce(max(order_discount), 0), 0), null) as paid
    from sharing
    where reason is null or reason = {{ reasons.index("excluded_item") }}
    group by total_key
),

priced as (
    select
        *,
        if(weight > 0, coalesce(own, 0) / weight, 1 / nullif(lines, 0)) as share,
        if(is_in_total and paid is distinct from nullif(weight, 0), paid * share, own) as money,
        least(money, coalesce(refund, 0) + coalesce(order_refund * share, 0)) as refunded,
        order_total is not null and lines > 1 as shared_total,
        refund >= nullif(money, 0) or order_refund >= nullif(paid, 0) as is_all_refunded
    from sharing
    left join totals using (total_key)
),
{% else %}
priced as (
    select
        *,
        own as money,
        least(own, coalesce(refund, 0)) as refunded,
        false as shared_total,
        refund >= nullif(own, 0) as is_all_refunded
    from judged
),
{% endif %}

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
