-- One row a line that bears on the days from $since on: their own lines, and all others of the same order numbers.
with staged as not materialized ({% include "staging/shop/staged.sql" %}),

recent as materialized (from staged where day >= $since union all from staged where day is null and first_day >= $since)

from recent
{% if events.order %}
union all
from staged semi join recent using (order_id) where coalesce(day, first_day) < $since
{% endif %}
