-- One row a {{ keys | join(", ") }} and purchase day. `gap` is the days since the one before.
{% set grouped = keys if "merchant" in has else ["user_id"] %}
with orders as (
    select
        {{ grouped | join(", ") }},
        day,
        count(*)::integer as lines,
        {{ "order_key, sum(quantity) as quantity, sum(amount) as amount" if "orders" in has }}
    from {% include "rollups/continued.sql" %}
    group by all
)

select
    {{ grouped | join(", ") }},
    {{ "0 as merchant_id," if "merchant" not in has }}
    day,
    sum(lines)::integer as lines,
    {{ "count(*)::integer as orders, sum(quantity) as quantity, sum(amount) as amount," if "orders" in has }}
    (day - lag(day) over (partition by {{ grouped | join(", ") }} order by day))::integer as gap
from orders
group by {{ grouped | join(", ") }}, day
{{ "qualify day >= $since" if is_continued }}
