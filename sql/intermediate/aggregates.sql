-- One row for each {{ subject.name | replace("_", " and ") }} and cutoff, with the aggregates that the catalog declares.
with rows as (
    {{ rows | indent }}
)

select
    {{ grain }},
    {% for feature in features %}
    ({{ feature.sql }})::{{ feature.type }} as {{ feature.name }},
    {% endfor %}
from rows
group by {{ grain }}
