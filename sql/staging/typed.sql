-- One row a row of a raw file, with the wanted columns typed. A cell that cannot be read makes its column `bad`.
-- `strict` is the fast form: it stops at the first doubtful row, and cannot say which that is.
{% import "staging/parsers.sql" as parse with context %}
{# Comparing doubles is slow, so the fast form checks all whole numbers that were parsed as doubles in one sum. #}
{% set summed = columns | selectattr("kind", "==", "integer") | selectattr("type", "==", "DOUBLE") | list if strict else [] %}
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
            when "{{ column.name }}" is null{{ " and false" if column.lenient }}
                {% if column.blank_ok %} and not {{ parse.is_blank(column, loop.index0) }}{% endif %}
                {% if column.check != "true" %} or not ({{ column.check }}){% endif %}
                then {{ loop.index0 }}
            {% endfor %}
            {% if summed %}
            when 0
                {% for column in summed %}
                {% set cell = "cell_%d" % columns.index(column) %}
                + coalesce(abs({{ cell }} - "{{ column.name }}") + ("{{ column.name }}" // {{ parse.EXACT }} != 0)::int, 0)
                {% endfor %}
                > 0 then -1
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
