-- One row an event of several staged files. The items file fills in what an event does not say itself.
with lines as (
    {% if overlapping %}
    select * from ({% include "staging/order_versions.sql" %}) where not is_superseded
    {% else %}
    select * from staged
    {% endif %}
)

select
    user_id,
    merchant_id,
    lines.item_id,
    {% for key in ("category", "brand") %}
    coalesce(lines.{{ key }}_id{% if key in joined %}, items.{{ key }}_id{% endif %}) as {{ key }}_id,
    {% endfor %}
    day,
    action,
    {% for name in extra %}
    {{ name }},
    {% endfor %}
    null::integer as left_out
from lines
{% if joined %}
left join items using (item_id)
{% endif %}
