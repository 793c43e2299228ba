-- One row a subject and an item, category or brand that it touched. No brand counts as one more.
{% from "intermediate/boundary.sql" import as_of, pooled with context %}
{# To a user, two merchants' items differ, even under one id. #}
{% set kinds = (["merchant"] if subject.name == "pair" or dimension == "item" else []) + [dimension] %}
{% if subject.spans_buckets and dimension == "item" %}
select merchant_id, item_id, pooled_day as day, bit_or({{ 2 ** EVER }}::uinteger << action * {{ SPANS }}) as touched
from {{ pooled(ref("seen")) }}
group by all
{% elif subject.spans_buckets %}
select merchant_id, {{ dimension }}_id, day, bit_or(touched) as touched
from {{ ref("merchant_assortment") }}
group by all
{% elif "browsing" in has %}
select snapshot_id, {{ kinds | join("_id, ") }}_id, bit_or(touched) as touched
from {{ ref("pair_history" if subject.name == "pair" else "history") }}
group by all
{% else %}
-- With purchases alone nothing needs grouping: each span goes to the first purchase in it, and so counts once.
{% if dimension == "item" %}
select
    {{ grain }},
    case
        when ago >= {{ MONTH_DAYS }} then {{ 2 ** (EVER + BUY * SPANS) }}
        else (
            (gap is null)::integer * {{ 2 ** EVER }}
            + (ago = 0 and gap is distinct from 0)::integer * {{ 2 ** LAST_DAY }}
            + coalesce(ago + gap >= {{ MONTH_DAYS }}, true)::integer * {{ 2 ** MONTH_0 }}
        ) << {{ BUY * SPANS }}
    end::uinteger as touched
from {{ as_of(lines_of(*kinds), members, keys) }}
where gap is null or ago < {{ MONTH_DAYS }}
{% else %}
-- No feature asks when a {{ dimension }} was last bought.
select {{ grain }}, {{ 2 ** (EVER + BUY * SPANS) }}::uinteger as touched
from {{ as_of(lines_of(*kinds), members, keys) }}
where gap is null
{% endif %}
{% endif %}
