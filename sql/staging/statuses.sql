-- One row a status and whether its orders count, the commonest first.
with lines as (
    {% for table in ["events"] + reasons | list %}
    {{ "union all" if not loop.first }}
    select status, order_key, {{ table != "excluded_status" }} as is_kept from {{ table }} where action = {{ BUY }}
    {% endfor %}
)

select status, is_kept, count(distinct order_key) as orders
from lines
where status is not null
group by all
order by orders desc, status
