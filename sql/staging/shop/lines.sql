-- One row a row of a shop's export, with all that it tells alone. staged.sql adds the columns that are not mapped.
{% set signed = ["quantity", "amount", "unit_price", "order_total"] | select("in", mapped) | list %}
select
    {{ "file::integer as file," if is_batch else "0 as file," }}
    {{ ids | join(", ") }},
    day,
    moment,
    {% for name in ["order_id", "status", "updated_at", "order_total"] + events.attribute_columns | list if name in mapped %}
    {{ name }},
    {% endfor %}
    {% for name in ("quantity", "discount", "refund", "order_discount", "order_refund") if name in mapped %}
    abs({{ name }}) as {{ name }},
    {% endfor %}
    {% if events.amount or events.unit_price %}
    abs({{ "amount" if events.amount else "unit_price * coalesce(quantity, 1)" if events.quantity else "unit_price" }}) as price,
    {% endif %}
    {% if events.charges %}
    {% for _ in events.charges %}coalesce(abs(charge_{{ loop.index0 }}), 0) + {% endfor %}0 as charges,
    {% endif %}
    {% if events.cancelled %}
    if(lower(cancelled) in ({{ words.BLANK | quoted }}), null, lower(cancelled) not in ({{ words.NO | quoted }})) as is_cancelled,
    {% endif %}
    {% if events.currency %}
    if(lower(currency) in ({{ words.BLANK | quoted }}), null, upper(currency)) as currency,
    {% elif "money_as_written" in mapped %}
    nullif(upper(regexp_replace(money_as_written, $not_currency, '', 'g')), '') as currency,
    {% elif events.money %}
    -- Another file may show signs, and all must have the same columns.
    null::varchar as currency,
    {% endif %}
    {% if events.keep_rows %}
    {% for choice in events.keep_rows %}
    {% set outer = loop %}
    {% for _ in choice %}
    {% set name = "keep_%d_%d" % (outer.index0, loop.index0) %}
    (list_contains(${{ name }}, lower(coalesce({{ name }}, ''))) or list_contains(${{ name }}, '*') and {{ name }} is not null)
    {{ "and" if not loop.last else "or" if not outer.last else "as is_kept," }}
    {% endfor %}
    {% endfor %}
    {% endif %}
    {% if events.action %}
    $action_codes[list_position($action_words, lower(action))]::utinyint as code,
    {% endif %}
    coalesce(
        {{ "code = $return or code = $buy and" if events.action }} least({{ (signed + ["0"]) | join(", ") }}) < 0, false
    ) as is_return
from ({{ rows }})
