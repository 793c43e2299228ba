{# One row a staged line, with its blanks filled. `day_key` stands for its number, customer, merchant and day. #}
select *, hash(order_id, user_id, merchant_id, day) as day_key
from (
    {% if "filled" in kept %}
    select
        staged.* replace (
            {% for name in ("day", "moment", "merchant_id") %}
            coalesce(staged.{{ name }}, filled.{{ name }}) as {{ name }},
            {% endfor %}
            coalesce(staged.user_id, filled_user) as user_id
        ),
        filled.age is not null as was_filled
    from ({% include "staging/shop/staged.sql" %}) as staged
    left join filled using (age, position)
    {% else %}
    select *, false as was_filled from ({% include "staging/shop/staged.sql" %})
    {% endif %}
)
