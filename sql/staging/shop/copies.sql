-- One row an order and a file, where a newer file has it unchanged. Most of an overlap is this, and needs no more.
with orders as (
    select
        order_key,
        age,
        count(*) as lines,
        sum(hash(content, minute, updated_at, status, is_cancelled, order_total, refund, order_refund)) as checksum
    from ({% include "staging/shop/whole.sql" %})
    where order_id is not null and day is not null
    group by order_key, age
)

select order_key, age, lines
from orders
join (select order_key, checksum, max(age) as newest from orders group by all having count(*) > 1) using (order_key, checksum)
where age < newest
