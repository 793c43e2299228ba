-- One row a user, merchant and day.
select
    user_id,
    merchant_id,
    day,
    {% for name, code in ACTION_CODES.items() %}
    {{ "count_if(action = %d)::integer" % code if "browsing" in has else "lines" if code == BUY else "0" }} as {{ name }},
    {% endfor %}
{% if "browsing" in has %}
from {{ ref("seen") }}
group by all
{% else %}
from {{ days_of("merchant") }}
{% endif %}
