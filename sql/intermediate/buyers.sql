-- A histogram of a subject's buyers: one row for all who are alike. Rows from different buckets simply add up.
with each_buyer as (
    select
        {{ keys }},
        user_id,
        count(*) as buys,
        count(distinct ago) as buy_days,
        count(distinct item_id) as items,
        max(ago) as first_ago
    from {{ ref("purchases") }}
    {% if "profile" in subject.needs %}
    join {{ ref("profiles") }} using (user_id)
    {% endif %}
    group by all
)

select
    {{ keys }},
    buy_days,
    items,
    first_ago = 0 as is_newcomer,
    first_ago >= {{ MONTH_DAYS }} as is_settled,
    count(*) as buyers,
    sum(buys)::bigint as buys
from each_buyer
group by all
