{# One row a line that no other file repeats or replaces. #}
select lines.*
from ({% include "staging/shop/whole.sql" %}) as lines
{{ "anti join copies using (order_key, age)" if "copies" in kept }}
{% if "old_versions" in kept %}
anti join old_versions as old
    on old.order_key = lines.order_key and old.age = lines.age and old.minute is not distinct from lines.minute
    and old.updated_at is not distinct from lines.updated_at
{% endif %}
{% if "repeated_days" in kept %}
anti join repeated_days on repeated_days.age = lines.age and repeated_days.day = if(lines.order_id is null, lines.day, null)
{% endif %}
