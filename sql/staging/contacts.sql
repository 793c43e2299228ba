-- One row a user of one file. Each contact column holds the latest value that is not blank, with its day.
{# The users file is taken to be newer than any event. #}
{% set day = "date '9999-12-31'" if is_profile else "coalesce(day, date '0001-01-01')" if "day" in mapped else "date '0001-01-01'" %}
select
    user_id,
    {% for name in names %}
    {% set value = name if name in mapped else "null::varchar" %}
    max({'day': {{ day }}, 'value': {{ value }}}) filter ({{ value }} is not null) as {{ name }},
    {% endfor %}
from ({{ rows }})
where user_id is not null
group by all
