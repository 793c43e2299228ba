-- One row a pair: how close the merchant's factors lie to the sum of those of the user's other merchants.
with cells as (select user_id, merchant_id from interactions where in_{{ dimension }}),

user_factors as (
    select user_id{% for factor in FACTOR_COLUMNS %}, sum({{ factor }}) as sum_{{ factor }}{% endfor +%}
    from cells join factors_{{ dimension }} using (merchant_id)
    group by all
)

select
    user_id,
    merchant_id,
    (cells.user_id is not null)::integer as own,
    {%+ for factor in FACTOR_COLUMNS %}(sum_{{ factor }} - own * {{ factor }}) * {{ factor }}{{ " + " if not loop.last }}{% endfor %} as dot,
    {%+ for factor in FACTOR_COLUMNS %}(sum_{{ factor }} - own * {{ factor }}) ** 2{{ " + " if not loop.last }}{% endfor %} as square,
    dot / nullif(sqrt(square), 0) as cosine
from cohort
join user_factors using (user_id)
join factors_{{ dimension }} using (merchant_id)
left join cells using (user_id, merchant_id)
