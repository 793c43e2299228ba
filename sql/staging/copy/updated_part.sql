-- One row a row of the part that begins on $part: those of its orders that did not change, and its `changes`.
{% if not is_new %}
from copied anti join changes using ({{ order }}) where copied.{{ order }} is not null
union all
{% endif %}
select * exclude ({{ part }}) from changes where {{ part }} = $part
