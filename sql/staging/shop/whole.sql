{#
One row a staged line, with its blanks filled. `order_key` tells orders apart; without a number, the lines of one
customer and moment are one order. `content` tells whether two files hold the same line.
#}
select
    *,
    hash(order_id, user_id, merchant_id, if(order_id is null, moment, day::timestamp)) as order_key,
    -- A spreadsheet drops the seconds.
    date_trunc('minute', moment) as minute,
    hash(
        user_id, merchant_id, item_id, category_id, brand_id, code, is_return, quantity, price, is_kept,
        if(order_id is null, hash(minute, order_total), 0)
    ) as content
from (
    {% if events.order %}
    select
        staged.* replace (
            {% for name in ("day", "moment", "user_id", "merchant_id") %}
            coalesce(staged.{{ name }}, filled.{{ name }}) as {{ name }},
            {% endfor %}
        ),
        filled.age is not null as was_filled
    from ({% include "staging/shop/staged.sql" %}) as staged
    left join filled using (age, position)
    {% else %}
    select *, false as was_filled from ({% include "staging/shop/staged.sql" %})
    {% endif %}
)
