-- One row a subject, with the aggregates that the catalog declares over its rows.
with
{% if regroup %}
-- Each bucket sent its own set of things.
parts as ({{ rows }}
),
rows as (select {{ keys }}, {{ thing }}, bit_or(touched) as touched from parts group by all)
{% else %}
rows as ({{ rows }}
)
{% endif %}

select
    {{ keys }},
    {% for feature in features %}
    ({{ feature.sql }})::{{ feature.type }} as {{ feature.name }},
    {% endfor %}
from rows
group by {{ keys }}
