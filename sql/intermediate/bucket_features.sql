-- One row a pair and cutoff, with all that its user's bucket can tell alone.
{% if has_users %}
select *
from cohort
join {{ ref("profiles") }} using (user_id)
{% if profile_attributes %}
left join (select user_id as user_name, {{ profile_attributes | join(", ") }} from users) using (user_name)
{% endif %}
{% else %}
select *, 0 as age_range, 2 as gender, true as has_blank_profile
from cohort
{% endif %}
{% if not is_classic %}
left join (select * exclude (cutoff, user_id, fewest_lines) from {{ ref("last_item_bought") }})
    using (snapshot_id, merchant_id)
{% endif %}
{% for summary in summaries %}
left join {{ summary.name }} using ({{ summary.subject.grain }})
{% endfor %}
