-- One row a pair that has bought by the cutoff. `is_member` says whether the cohort takes it.
-- $label_until is NULL while the horizon is in the future, and so is the label.
select
    user_id,
    merchant_id,
    if($label_until::date is null, null, bool_or({% include "intermediate/label.sql" %}))::tinyint as label,
    null::bigint as position,
    $label_until::date is null as is_scored,
    {% if cohort == "new" %}
    min(day) > $cutoff - $window_days and min(day) >= $burnt_in as is_member
    {% else %}
    max(day) filter (day <= $cutoff) > $cutoff - $window_days as is_member
    {% endif %}
from events
where action = {{ BUY }} and day <= coalesce($label_until::date, $cutoff)
group by user_id, merchant_id
having min(day) <= $cutoff
