-- One row a purchase, numbered among those of its {{ keys | join(", ") }}. `gap` is the days since the one before.
select
    {{ keys | join(", ") }},
    day,
    row_number() over earlier::integer as nth_line,
    dense_rank() over earlier::integer as nth_day,
    (day - lag(day) over earlier)::integer as gap
from {% include "rollups/continued.sql" %}
window earlier as (partition by {{ keys | join(", ") }} order by day)
{{ "qualify day >= $since" if is_continued }}
