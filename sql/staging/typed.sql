-- One row a row of a raw file, with the wanted columns typed. A cell that cannot be read makes its column `bad`.
-- `strict` is the fast form: it stops at the first doubtful row, and cannot say which that is.
{% import "staging/parsers.sql" as parse with context %}
{# Comparing doubles is slow, so the fast form checks all whole numbers that were parsed as doubles in one sum. #}
{% set summed = columns | selectattr("kind", "==", "integer") | selectattr("type", "==", "DOUBLE") | list if strict else [] %}
{% macro total(term) -%}
    {%- for column in summed -%}
        {{ ("coalesce(%s, 0)" % term if column.blank_ok else term).format(columns.index(column), column.name) }}{{ " + " if not loop.last }}
    {%- endfor -%}
{%- endmacro %}
with cells as (
    select
        {% for column in columns %}
        {{ parse.cell(column) }} as cell_{{ loop.index0 }},
        {% endfor %}
        {{ label }}
    from {{ source }}
),

times as (
    select
        *,
        {% for column in columns if column.first is defined and column.first == columns.index(column) %}
        {{ parse.written(column) }} as written_{{ column.first }},
        {% endfor %}
    from cells
),

typed as (
    select
        *,
        {% for column in columns %}
        {{ "try_cast(cell_%d as bigint)" % loop.index0 if column in summed else parse.value(column, loop.index0) }}
            as "{{ column.name }}",
        {% endfor %}
    from times
),

judged as (
    select
        *,
        case
            {% for column in columns %}
            {% set never_fails = column.lenient or column.blank_ok and column.kind == "text" and not parse.native(column) %}
            when "{{ column.name }}" is null{{ " and false" if never_fails or column in summed and not column.blank_ok }}
                {% if column.blank_ok %} and not {{ parse.is_blank(column, loop.index0) }}{% endif %}
                {% if column.check != "true" %} or not ({{ column.check }}){% endif %}
                then {{ loop.index0 }}
            {% endfor %}
            {% if summed %}
            when ({{ total('abs(cell_{0} - "{1}")') }} = 0 and {{ total("abs(cell_{0})") }} < {{ parse.EXACT }}) is not true then -1
            {% endif %}
            {% if strict and label == "" and columns | rejectattr("blank_ok") | rejectattr("lenient") | list == [] %}
            -- Perhaps an empty row, which only a look at all its cells can tell.
            when true {% for column in columns %} and cell_{{ loop.index0 }} is null{% endfor %} then -1
            {% endif %}
        end as bad
    from typed
)

select
    {% for column in columns %}
    "{{ column.name }}",
    {% endfor %}
    {{ label }}{{ "" if strict else ", bad" }}
from judged
{% if strict %}
where case when bad is null then true else error('a doubtful row') end
{% endif %}
