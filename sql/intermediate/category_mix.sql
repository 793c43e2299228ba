-- One row a merchant and one of its eight busiest categories.
with leaders as (
    select
        merchant_id,
        category_id,
        sum(events) as total,
        row_number() over (partition by merchant_id order by total desc, category_id) as rank
    from merchant_assortment
    where category_id is not null
    group by merchant_id, category_id
    qualify rank <= 8
)

select merchant_id, category_id, rank, round(total / sum(total) over (partition by merchant_id), 3) as share
from leaders
