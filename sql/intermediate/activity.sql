-- One row a subject and day. A merchant's days are pooled as far as the windows and months allow,
-- which keeps each bucket's part small.
{% if is_classic %}
-- The classic recipe needs only totals, which are quicker without the days.
select {{ keys }}{% for name, code in ACTION_CODES.items() %}, count_if(action = {{ code }})::bigint as {{ name }}{% endfor +%}
from {{ ref("history") }} {{ only_cohort }}
{% else %}
select
    {{ keys }},
    {% if subject.spans_buckets %}
    case
        {% for days in WINDOWS %}
        when visits.ago < {{ days }} then {{ days - 1 }}
        {% endfor %}
        else least(visits.ago // {{ MONTH_DAYS }}, {{ MONTHS }}) * {{ MONTH_DAYS }}
    end as ago,
    count(*)::integer as days,
    {% else %}
    ago,
    1 as days,
    {% endif %}
    {% for name in ACTION_CODES %}
    sum({{ name }})::integer as {{ name }},
    {% endfor %}
    sum({{ ACTION_CODES | join(" + ") }})::integer as events
from {{ ref("visits") }} {{ only_cohort }}
{% endif %}
group by all
