-- One row a user, merchant and day.
select
    user_id,
    merchant_id,
    ago,
    {% for name, code in ACTION_CODES.items() %}
    count_if(action = {{ code }})::integer as {{ name }},
    {% endfor %}
    bit_or(touched) as touched
from {{ ref("history") }}
group by all
