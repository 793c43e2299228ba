-- One row a pair in the cohort, with all that its user's bucket can tell alone.
select *
from cohort
join {{ ref("profiles") }} using (user_id)
{% if not is_classic %}
left join {{ ref("last_item_bought") }} using (user_id, merchant_id)
{% endif %}
{% for summary in summaries %}
left join {{ summary.name }} using ({{ summary.subject.keys }})
{% endfor %}
