-- One row a merchant and one of its eight categories with the most buyers.
with leaders as (
    select
        merchant_id,
        category_id,
        merchant_category_buyers::double as buyers,
        row_number() over (partition by merchant_id order by merchant_category_buyers desc, category_id) as place
    from summary_merchant_category_buyers
    where category_id is not null
    qualify place <= 8
)

select merchant_id, category_id, place, round(buyers / sum(buyers) over (partition by merchant_id), 3) as share
from leaders
