-- One row a pair: how close the merchant's factors lie to the sum of those of the user's other merchants.
{% from "intermediate/boundary.sql" import as_of with context %}
with cells as (
    select snapshot_id, cutoff, merchant_id
    from {{ as_of("(select user_id, merchant_id, %s_since as day from interactions)" % dimension) }}
),

user_factors as (
    select snapshot_id{% for factor in FACTOR_COLUMNS %}, sum({{ factor }}) as sum_{{ factor }}{% endfor +%}
    from cells join factors_{{ dimension }} using (cutoff, merchant_id)
    group by all
)

select
    snapshot_id,
    merchant_id,
    (cells.snapshot_id is not null)::integer as own,
    {%+ for factor in FACTOR_COLUMNS %}(sum_{{ factor }} - own * {{ factor }}) * {{ factor }}{{ " + " if not loop.last }}{% endfor %} as dot,
    {%+ for factor in FACTOR_COLUMNS %}(sum_{{ factor }} - own * {{ factor }}) ** 2{{ " + " if not loop.last }}{% endfor %} as square,
    dot / nullif(sqrt(square), 0) as cosine
from cohort
join user_factors using (snapshot_id)
join factors_{{ dimension }} using (cutoff, merchant_id)
left join cells using (snapshot_id, merchant_id)
