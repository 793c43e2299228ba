-- One row a {{ keys | join(", ") }} and purchase day. `gap` is the days since the one before.
select
    {{ keys | join(", ") }},
    day,
    count(*)::integer as lines,
    {% if "orders" in has %}
    count(distinct order_key)::integer as orders,
    sum(quantity) as quantity,
    sum(amount) as amount,
    {% endif %}
    (day - lag(day) over (partition by {{ keys | join(", ") }} order by day))::integer as gap
from {% include "rollups/continued.sql" %}
group by {{ keys | join(", ") }}, day
{{ "qualify day >= $since" if is_continued }}
