-- How many rows of one file staging changed, by the kind of change.
select
    {% if noted %}
    count(*) filter (filled_from_order) as filled_from_order,
    count(*) filter (shared_total) as shared_total,
    {% endif %}
    count(*) filter (lowercased) as lowercased
from lines
