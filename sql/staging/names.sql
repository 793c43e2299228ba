{# The text that an id stands for, as the input has it. `kind` is user, merchant, item, category or brand. #}
{% macro name_of(kind) -%}
    {%- if kind == "merchant" and "merchant" not in has -%} '{{ ONE_SHOP }}'
    {%- elif "names" in has -%}
        (select name from {{ "user_names" if kind == "user" else "names" }} where id = {{ kind }}_id)
    {%- else -%} {{ kind }}_id
    {%- endif -%}
{%- endmacro %}
