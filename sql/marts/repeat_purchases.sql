-- One row a pair that bought again, with its labels.
{% from "staging/names.sql" import name_of with context %}
with cutoffs as (
    {% include "intermediate/cutoffs.sql" %}

)

select {{ name_of("user") }} as user_id, {{ name_of("merchant") }} as merchant_id, label_orders, label_spend
from ({% include "intermediate/outcomes.sql" %}

)
