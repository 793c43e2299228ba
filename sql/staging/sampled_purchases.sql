-- One row a customer and one of $days on which they bought. The hash is the same after any upgrade.
with purchases as (
    select
        user_id,
        day,
        {% for name in ("merchant_id", "item_id", "category_id", "brand_id") %}
        min({{ name }}::varchar) as {{ name }},
        {% endfor %}
        {% for name in ("quantity", "amount") %}
        {{ "round(sum(%s), 2)" % name if name in has else "null" }}::varchar as {{ name }},
        {% endfor %}
    from events
    where action = {{ BUY }} and day in (select unnest($days::date[]))
    group by user_id, day
)

select left(md5(regexp_replace(lower(user_id::varchar), '\.0$', '')), 12) as customer, * exclude (user_id)
from purchases
{% if is_lookup %}
where customer in (select unnest($customers::varchar[]))
{% else %}
qualify row_number() over (partition by day order by customer) <= $per_day
{% endif %}
