-- The rows of any of a shop's files, with their ids spelt one way. `user_id` is the first user column that names someone.
{% import "staging/shop/ids.sql" as ids %}
with tidied as (
    select *
    {% if users + others %}
        replace ({% for name in users + others %}{{ ids.tidy(name) }} as {{ name }}, {% endfor %})
    {% endif %}
    from ({{ rows }})
){{ "," if users }}

{% if users %}
named as (
    select * replace (
        {% for name in users %}
        if({{ ids.is_nobody(name) }}, null, {{ name }}) as {{ name }},
        {% endfor %}
    )
    from tidied
)

{% set user = "coalesce(%s)" % users | join(", ") %}
select
    {{ ids.cased(user, lowercase_users) }}{{ "::bigint" if is_integer }} as user_id,
    *,
    coalesce({{ ids.cased(user, lowercase_users) }} <> {{ user }}, false) as lowercased
from named
{% else %}
from tidied
{% endif %}
