-- One row a merchant, category, brand and pool of days.
{% from "intermediate/boundary.sql" import pooled with context %}
select
    merchant_id,
    category_id,
    brand_id,
    pooled_day as day,
    bit_or({{ 2 ** EVER }}::uinteger << action * {{ SPANS }}) as touched,
    count(*) as events
from {{ pooled(ref("seen")) }}
group by all
