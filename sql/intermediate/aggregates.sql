-- One row a {{ subject.name | replace("_", " and ") }}: the catalog's aggregates.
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
