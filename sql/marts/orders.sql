-- One row a pair of $users, with its orders up to the cutoff, and its user's at all merchants.
with orders as (
    select distinct user_id, merchant_id, order_key, $cutoff - day as ago
    from events
    where action = {{ BUY }} and day <= $cutoff and user_id in (select unnest($users))
)

select
    user_id,
    merchant_id,
    {% for days in [none] + WINDOWS | list %}
    {% set name = "buys_%dd" % days if days else "buys" %}
    count(*) filter ({{ "ago < %d" % days if days else "true" }}) as pair_{{ name }},
    (sum(pair_{{ name }}) over (partition by user_id))::bigint as user_{{ name }},
    {% endfor %}
from orders
group by user_id, merchant_id
