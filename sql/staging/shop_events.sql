-- One row a row of a shop's export, as an event. `left_out` numbers the reason why it is none, if there is one.
{% set id = "bigint" if events.id_type == "integer" else "varchar" %}
{% set types = {"item_id": id, "category_id": id, "brand_id": id, "order_id": "varchar", "status": "varchar",
    "cancelled": "varchar", "quantity": "double", "amount": "double", "unit_price": "double", "order_total": "double"} %}
{% set of_order = ["user_id", "user_as_written", "merchant_id", "day", "status", "cancelled", "order_total"] | select("in", mapped) | list %}
with lines as (
    select
        *,
        {% for name, type in types.items() if name not in mapped %}
        null::{{ type }} as {{ name }},
        {% endfor %}
        {{ "$one_shop::varchar as merchant_id," if not events.merchant }}
        {{ "$action_codes[list_position($action_words, lower(action))]" if events.action else "$buy" }} as code
    from ({{ rows }})
),

{% if events.order %}
-- Two merchants may use the same order number.
keyed as (
    select *, {{ "coalesce(merchant_id, min(merchant_id) over (partition by order_id))" if events.merchant else "0" }} as owner
    from lines
),

-- What belongs to a whole order may stand on its first line only.
orders as (
    select order_id, owner{% for name in of_order %}, min({{ name }}) as {{ name }}{% endfor %}

    from keyed
    group by order_id, owner
),

filled as (
    select
        lines.* replace (
            {% for name in of_order %}
            coalesce(lines.{{ name }}, orders.{{ name }}) as {{ name }},
            {% endfor %}
        ),
        false
        {% for name in of_order %}
        or lines.{{ name }} is null and orders.{{ name }} is not null
        {% endfor %}
        as filled_from_order
    from keyed as lines
    left join orders on orders.order_id = lines.order_id and orders.owner is not distinct from lines.owner
),
{% else %}
filled as (select *, false as filled_from_order from lines),
{% endif %}

judged as (
    select
        *,
        code = $return or (code = $buy and least(quantity, amount, unit_price, order_total) < 0) as is_return,
        case
            when code is null then {{ reasons.index("ignored_action") }}
            when cancelled is not null and lower(cancelled) not in ({{ (words.NO + words.BLANK) | quoted }})
                or list_contains($excluded_statuses, lower(status)) then {{ reasons.index("excluded_status") }}
            when day is null then {{ reasons.index("undated") }}
            when user_id is null
                {{ "or list_contains($anonymous_users, lower(user_id::varchar))" if events.anonymous_users }}
                then {{ reasons.index("anonymous") }}
            when merchant_id is null then {{ reasons.index("no_merchant") }}
            {% if events.exclude_items %}
            when list_contains($excluded_items, lower(item_id::varchar)) then {{ reasons.index("excluded_item") }}
            {% endif %}
            when code = $buy and quantity = 0 then {{ reasons.index("zero_quantity") }}
        end as left_out
    from filled
),

priced as (
    select
        *,
        {% if events.order_total %}
        -- An order's total counts once, shared evenly among its lines that count. A positive one is no refund.
        case
            when is_return and order_total > 0 then null
            when order_id is null then order_total
            else order_total / count(*) over (partition by order_id, merchant_id, user_id, order_total, code, is_return, left_out)
        end
        {% else %}
        coalesce(amount, unit_price * coalesce(quantity, 1))
        {% endif %}
        as money
    from judged
)

select
    user_id,
    merchant_id,
    item_id,
    category_id,
    brand_id,
    day,
    (case when is_return then $return else code end)::utinyint as action,
    abs(quantity) as quantity,
    abs(money) as amount,
    coalesce(user_id <> user_as_written, false) as lowercased,
    {{ "order_id, filled_from_order, money <> order_total as shared_total," if noted }}
    {{ "line," if numbered }}
    left_out
from priced
