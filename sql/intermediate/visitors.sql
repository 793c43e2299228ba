-- One row a merchant and pool of days, for each kind of visitor that it gained then.
{% from "intermediate/boundary.sql" import pooled with context %}
{% for kind, day in {"visitors": "visits_since", "returners": "second_visit", "fans": "first_favorite"}.items() %}
{{ "union all by name" if not loop.first }}
select merchant_id, pooled_day as day, count(*) as {{ kind }}
from {{ pooled("(select merchant_id, %s as day from %s)" % (day, ref("interactions"))) }}
group by all
{% endfor %}
