-- One row: what one bucket holds. A user is in one bucket only, so the buckets' figures add up.
select
    count(distinct user_id) as users,
    count(*) - (
        select count(*) from (
            select distinct user_id, merchant_id, item_id, category_id, brand_id, day, action{{ ", quantity, amount" if is_shop }}
            from events
        )
    ) as duplicates,
    {% if "amount" in may_be_blank %}
    coalesce(sum(amount) filter (action = $buy), 0) as bought,
    coalesce(sum(amount) filter (action = $returned), 0) as returned,
    {% endif %}
    {% for column in may_be_blank %}
    count(*) - count({{ column }}) as {{ column }},
    {% endfor %}
from events
