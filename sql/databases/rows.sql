{#
One row a row of the user's query, in their own database. With `since`, only the rows of the orders that have changed
from then on, and those of which there is no telling.
#}
{% macro seconds(row) -%}
    {%- if dialect == "sqlite" -%} unixepoch({{ row }}.{{ versions.updated_at }}, 'auto')
    {%- else -%} date_part('epoch', {{ row }}.{{ versions.updated_at }})
    {%- endif -%}
{%- endmacro %}
{% set rows %}
select {{ columns | join(", ") }}{{ ", coalesce(%s, 0.0) + 0.0" % seconds("q") if versions }} from {{ query }} as q
{% endset %}
{{ rows }}
{% if since %}
where q.{{ versions.order }} in (
    select changed.{{ versions.order }}
    from {{ query }} as changed
    {% if dialect == "sqlite" %}
    where coalesce({{ seconds("changed") }} >= unixepoch('{{ since }}'), true)
    {% else %}
    where changed.{{ versions.updated_at }} >= '{{ since }}' or changed.{{ versions.updated_at }} is null
    {% endif %}
)
union all
{{ rows }}
where q.{{ versions.order }} is null
{% endif %}
{% if limit is not none %}
limit {{ limit }}
{% endif %}
