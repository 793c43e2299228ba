-- One row a cutoff and a pair of the sample that has bought by then. `is_member` says whether the cohort takes it.
select
    cutoff,
    label_until,
    user_id,
    merchant_id,
    if(label_until is null, null, bool_or({% include "intermediate/label.sql" %}))::tinyint as label,
    {% if cohort == "new" %}
    min(day) > cutoff - $window_days and min(day) >= $burnt_in as is_member
    {% else %}
    max(if(day <= cutoff, day, null)) > cutoff - $window_days as is_member
    {% endif %}
from (from {{ days }} where {% include "intermediate/sampled.sql" %})
join cutoffs on day <= coalesce(label_until, cutoff)
group by cutoff, label_until, user_id, merchant_id
having min(day) <= cutoff
