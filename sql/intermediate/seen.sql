-- One row an event that some cutoff sees, but for returns.
{% from "intermediate/boundary.sql" import as_of, spans with context %}
select user_id, merchant_id, {{ "item_id, " if not is_classic }}category_id, brand_id, day, action,
{% if is_one_snapshot %}
    {{ spans() }} << action * {{ SPANS }} as touched
from {{ as_of("events") }}
where action != {{ RETURN }}
{% else %}
from events
where day <= list_max($cutoffs::date[]) and action != {{ RETURN }}
{% endif %}
