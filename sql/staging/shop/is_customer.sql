{# Whether a cell can be read as a customer, or as nobody. #}
{% import "staging/shop/ids.sql" as ids %}
{% if is_integer %}
case
    when regexp_full_match({{ name }}, '\d{1,18}') then true
    else {{ ids.is_nobody(name) }}
        or regexp_full_match({{ ids.tidy(name) }}, '[-+]?\d+') and try_cast({{ ids.tidy(name) }} as bigint) is not null
end
{%- else %}
case when contains({{ name }}, 'E') or contains({{ name }}, '+') then not regexp_matches({{ ids.tidy(name) }}, '{{ ROUNDED }}') else true end
{%- endif %}
