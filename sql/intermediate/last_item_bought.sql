-- One row a pair in the cohort that has bought: the item bought most often on its latest purchase day.
{% from "intermediate/boundary.sql" import as_of with context %}
{% from "staging/names.sql" import name_of with context %}
with latest as (
    select snapshot_id, cutoff, user_id, merchant_id, max(day) as day
    from {{ as_of(days_of("merchant"), "cohort", "user_id, merchant_id") }}
    group by all
),

items as (
    select snapshot_id, cutoff, user_id, merchant_id, item_id, category_id, brand_id, count(*) as lines
    from purchases join latest using (user_id, merchant_id, day)
    group by all
)

select distinct on (snapshot_id, merchant_id)
    * exclude (lines),
    {% for kind in ("item", "category", "brand") %}
    {{ name_of(kind) }} as {{ kind }}_name,
    {% endfor %}
from items
order by lines desc, item_name, category_name, brand_name
