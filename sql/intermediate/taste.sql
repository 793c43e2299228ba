-- One row a pair: how close the merchant's factors lie to the sum of those of the user's other merchants.
{% set factors = range(FACTORS) %}
with links as (
    {% include "intermediate/links.sql" %}

),

tastes as (
    select user_id, {% for k in factors %}sum(factor_{{ k }}) as taste_{{ k }}, {% endfor %}

    from links join factors_{{ thing }} using (merchant_id)
    group by all
),

products as (
    select
        user_id,
        merchant_id,
        (links.user_id is not null)::integer as own,
        {% for k in factors %}(taste_{{ k }} - own * factor_{{ k }}) * factor_{{ k }}{{ " + " if not loop.last }}{% endfor %} as dot,
        {% for k in factors %}(taste_{{ k }} - own * factor_{{ k }}) ** 2{{ " + " if not loop.last }}{% endfor %} as square
    from cohort
    join tastes using (user_id)
    join factors_{{ thing }} using (merchant_id)
    left join links using (user_id, merchant_id)
)

select user_id, merchant_id, dot, dot / nullif(sqrt(square), 0) as cosine
from products
