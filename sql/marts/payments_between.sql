-- The payments after the cutoff and up to `label_until`.
{% from "staging/names.sql" import name_of with context %}
with cutoffs as (
    {% include "intermediate/cutoffs.sql" %}

)

select {{ name_of("user") }} as user_id, {{ name_of("merchant") }} as merchant_id, day, amount, is_purchase
from ({% include "intermediate/payments.sql" %}

)
join cutoffs on {% include "intermediate/label.sql" %}
