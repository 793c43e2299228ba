-- One row a pair and cutoff, with all that its user's bucket can tell alone.
select *
from cohort
join {{ ref("profiles") }} using (user_id)
{% if not is_classic %}
left join (select * exclude (cutoff, user_id) from {{ ref("last_item_bought") }}) using (snapshot_id, merchant_id)
{% endif %}
{% for summary in summaries %}
left join {{ summary.name }} using ({{ summary.subject.grain }})
{% endfor %}
