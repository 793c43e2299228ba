-- One row a pair that bought again.
{% from "staging/names.sql" import name_of with context %}
select {{ name_of("user") }} as user_id, {{ name_of("merchant") }} as merchant_id
from (
    select distinct user_id, merchant_id
    from purchases, (select $cutoff::date as cutoff, $label_until::date as label_until)
    where {% include "intermediate/label.sql" %}

)
