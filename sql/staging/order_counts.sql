-- One row: a bucket's customers and their orders. A user is in one bucket only, so the buckets' counts add up.
with customers as (
    select sum(orders)::bigint as orders from {{ days }} group by user_id
)

select
    count(*) as customers,
    count(*) filter (orders > 1) as repeat_customers,
    max(orders, {{ HANDFUL }}) as largest,
    coalesce(sum(orders), 0)::bigint as orders
from customers
