-- One row a user and a merchant, with the items clicked and bought there.
select
    user_id,
    merchant_id,
    {% for verb, action in (("clicked", CLICK), ("bought", BUY)) %}
    count_if(touched & {{ (2 ** SPANS - 1) * 2 ** (action * SPANS) }}::uinteger != 0)::integer as items_{{ verb }},
    {% endfor %}
from {{ ref("user_items") }}
group by all
