-- One row a pair in the cohort that has bought: the item bought most often on its latest purchase day.
{% from "intermediate/boundary.sql" import as_of with context %}
{% from "staging/names.sql" import name_of with context %}
with latest as (
    select snapshot_id, cutoff, user_id, merchant_id, max(day) as day
    from {{ as_of(days_of("merchant"), "cohort", "user_id, merchant_id") }}
    group by all
),

items as (
    select snapshot_id, cutoff, user_id, merchant_id, item_id, category_id, brand_id, count(*)::integer as lines
    from purchases join latest using (user_id, merchant_id, day)
    group by all
)

select snapshot_id, cutoff, user_id, merchant_id, unnest(min(item))
from (
    select *, {
        'fewest_lines': -lines,
        {% for kind in ("item", "category", "brand") %}
        '{{ kind }}_name': {{ name_of(kind) }},
        {% endfor %}
        'item_id': item_id, 'category_id': category_id, 'brand_id': brand_id
    } as item
    from items
)
group by snapshot_id, cutoff, user_id, merchant_id
