-- One row a pair and cutoff: its keys, its label and its features.
with joined as (
    select * replace (
        {% for feature in plan.features if feature.is_count %}
        coalesce({{ feature.name }}, 0) as {{ feature.name }},
        {% endfor %}
    )
    from bucket_features
    {% for summary in summaries %}
    left join {{ summary.name }} using ({{ summary.subject.grain }})
    {% endfor %}
),

derived as (
    select
        *,
        {% for feature in plan.features if not feature.summary and feature.sql != feature.name %}
        ({{ feature.sql }})::{{ feature.type }} as {{ feature.name }},
        {% endfor %}
    from joined
)

select
    user_name as user_id,
    merchant_name as merchant_id,
    cutoff,
    label,
    label_until,
    {% if has_outcomes %}
    if(label = 0, 0, label_orders) as label_orders,
    if(label = 0, 0, label_spend) as label_spend,
    label_days,
    label_last_days,
    {% endif %}
    position,
    is_scored,
    {% if "user_limits_passed" in plan.columns and "merchant_limits_passed" in plan.columns %}
    user_limits_passed + merchant_limits_passed > 0 as is_outlier,
    {% endif %}
    has_blank_profile,
    {{ "item_name as item_id, category_name as category_id, brand_name as brand_id," if not is_classic }}
    {{ plan.columns | join(", ") }}
from derived
