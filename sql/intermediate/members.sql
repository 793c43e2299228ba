-- One row a pair and cutoff of the cohort. A snapshot is a user at a cutoff; no two buckets share a snapshot's number.
{% from "staging/names.sql" import name_of with context %}
select
    {% if is_one_snapshot %}
    user_id as snapshot_id,
    {% else %}
    ((dense_rank() over (order by user_id, cutoff) - 1) * $buckets + $bucket)::uinteger as snapshot_id,
    {% endif %}
    *
from (
    {% if cohort == "listed" %}
    select * exclude (bucket)
    from listed, cutoffs
    where bucket between $bucket and $last_bucket and {% include "intermediate/sampled.sql" %}

        {{ {"labelled": "and label is not null", "scored": "and is_scored", "all": ""}[listed_rows] }}
    {% else %}
    select
        * exclude (is_member),
        null::bigint as position,
        label_until is null as is_scored,
        {{ name_of("user") }} as user_name,
        {{ name_of("merchant") }} as merchant_name
    from ({% include "intermediate/log_cohort.sql" %}

    )
    where is_member
    {% endif %}
)
{% if has_outcomes %}
left join ({% include "intermediate/outcomes.sql" %}

) using (cutoff, user_id, merchant_id)
{% endif %}
