-- One row for each {{ subject.name | replace("_", " and ") }}, with the aggregates that the catalog declares over its rows.
with rows as (
    {{ rows | indent }}
)

select
    {{ keys }},
    {% for feature in features %}
    ({{ feature.sql }})::{{ feature.type }} as {{ feature.name }},
    {% endfor %}
from rows
group by {{ keys }}
