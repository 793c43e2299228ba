-- One row an id and its text, unless an earlier segment has it.
select if(is_user, ({{ bucket }})::integer, {{ NO_BUCKET }})::smallint as bucket, id, name
from (
    select distinct is_user, id, name
    from (
        select is_user, id, name from line_names
        {% for key in (["item"] + joined if joined else []) %}
        union all select false, {{ key }}_id, {{ key }}_name from items where {{ key }}_id is not null
        {% endfor %}
    )
) as new
{% if "scope" in kept %}
anti join earlier_names as old on old.id = new.id and old.name = new.name and is_user = (old.bucket != {{ NO_BUCKET }})
{% endif %}
order by bucket
