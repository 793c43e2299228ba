-- One row a pair that bought again.
select distinct user_id, merchant_id
from events
where {% include "intermediate/label.sql" %}
