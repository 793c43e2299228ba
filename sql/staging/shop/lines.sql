-- One row a row of a shop's export, with all that it tells alone. Every column is there, mapped or not.
{% set id = "bigint" if events.id_type == "integer" else "varchar" %}
{% set optional = [
    (id, ["item_id", "category_id", "brand_id"]),
    ("varchar", ["order_id", "status", "cancelled", "currency"]),
    ("double", ["quantity", "amount", "unit_price", "discount", "refund", "order_total", "order_discount", "order_refund"]),
    ("timestamp", ["updated_at"]),
] %}
with cells as (
    select
        *,
        {% for type, names in optional %}
        {% for name in names if name not in mapped %}
        null::{{ type }} as {{ name }},
        {% endfor %}
        {% endfor %}
        {{ "$one_shop::varchar as merchant_id," if not events.merchant }}
        {{ "$action_codes[list_position($action_words, lower(action))]" if events.action else "$buy" }} as code
    from ({{ rows }})
),

judged as (
    select
        *,
        replace(replace(lower(status), '_', ' '), '-', ' ') as status_words,
        coalesce(lower(cancelled) not in ({{ (words.NO + words.BLANK) | quoted }}), false) as is_cancelled
    from cells
)

select
    {{ "file" if is_batch else "0" }}::integer as file,
    user_id,
    lowercased,
    merchant_id,
    item_id,
    category_id,
    brand_id,
    order_id,
    day,
    moment,
    updated_at,
    code::utinyint as code,
    coalesce(code = $return or (code = $buy and least(quantity, amount, unit_price, order_total) < 0), false) as is_return,
    {% if events.keep_rows %}
    coalesce(
        {% for choice in events.keep_rows %}
        {% set outer = loop %}
        {% for _ in choice %}
        {% set name = "keep_%d_%d" % (outer.index0, loop.index0) %}
        (list_contains(${{ name }}, lower(coalesce({{ name }}, ''))) or list_contains(${{ name }}, '*') and {{ name }} is not null)
        {{ "and" if not loop.last else "or" if not outer.last }}
        {% endfor %}
        {% endfor %}
    )
    {% else %}
    true
    {% endif %}
    as is_kept,
    status,
    coalesce(list_contains($excluded_statuses::varchar[], status_words), false) as has_excluded_status,
    is_cancelled,
    is_cancelled or has_excluded_status and list_contains($reversed_statuses, status_words) as is_reversed,
    abs(quantity) as quantity,
    abs(coalesce(amount, unit_price * coalesce(quantity, 1))) as price,
    abs(discount) as discount,
    abs(refund) as refund,
    {% for number in range(events.charges | length) %}coalesce(abs(charge_{{ number }}), 0) + {% endfor %}0::double as charges,
    order_total,
    abs(order_discount) as order_discount,
    abs(order_refund) as order_refund,
    {% if "money_as_written" in mapped %}
    nullif(upper(regexp_replace(money_as_written, $not_currency, '', 'g')), '')
    {% else %}
    if(lower(currency) in ({{ words.BLANK | quoted }}), null, upper(currency))
    {% endif %}
    as currency
from judged
