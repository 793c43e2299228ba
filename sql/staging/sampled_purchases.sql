-- One row a customer and one of $days on which they bought. The hash is the same after any upgrade.
{% from "staging/names.sql" import name_of with context %}
with lines as materialized (from purchases where day in (select unnest($days::date[]))),

chosen as materialized (
    select user_id, day, left(md5(regexp_replace(lower({{ name_of("user") }}::varchar), '\.0$', '')), 12) as customer
    {% if is_lookup %}
    from (select distinct user_id, day from lines)
    where customer in (select unnest($customers::varchar[]))
    {% else %}
    from (
        select day, unnest(min_by(user_id, hash(user_id), $per_day)) as user_id
        from (select distinct user_id, day from lines)
        group by day
    )
    {% endif %}
)

select
    customer,
    day,
    {% for kind in ("merchant", "item", "category", "brand") %}
    min({{ name_of(kind) }}::varchar) as {{ kind }}_id,
    {% endfor %}
    {% for name in ("quantity", "amount") %}
    {{ "round(sum(%s), 2)" % name if name in has else "null" }}::varchar as {{ name }},
    {% endfor %}
from lines
join chosen using (user_id, day)
group by user_id, customer, day
