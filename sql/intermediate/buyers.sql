-- A histogram of a subject's buyers: one row for all who are alike. Rows from different buckets simply add up.
with each_buyer as (
    {% if subject.name in ("merchant", "merchant_gender", "merchant_age") %}
    select * from {{ ref("merchant_buyers") }}
    {% else %}
    select {{ keys }}, user_id, count(*) as buys, count(distinct ago) as buy_days, max(ago) as first_ago
    from {{ ref("purchases") }}
    group by all
    {% endif %}
)

select
    {{ keys }},
    buy_days,
    buys,
    {{ "items_bought as items," if subject.name == "merchant" }}
    first_ago = 0 as is_newcomer,
    first_ago >= {{ MONTH_DAYS }} as is_settled,
    count(*) as buyers
from each_buyer
group by all
