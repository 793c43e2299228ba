-- One row a cutoff, a merchant and one of its eight busiest categories.
{% from "intermediate/boundary.sql" import at_cutoffs with context %}
{% from "staging/names.sql" import name_of with context %}
with totals as (
    select cutoff, merchant_id, category_id, sum(events) as total
    from {{ at_cutoffs("merchant_assortment") }}
    where category_id is not null
    group by all
),

leaders as (
    select *, row_number() over (partition by cutoff, merchant_id order by total desc, category) as rank
    from (select *, {{ name_of("category") }} as category from totals)
    qualify rank <= 8
)

select *, round(total / sum(total) over (partition by cutoff, merchant_id), 3) as share
from leaders
