{# How an id is spelt, whichever file it comes from. #}

{% set PADDING = "[\\pZ\\p{Cf}\\p{Cc}]+" %}

{# Without padding, a spreadsheet's guard ('007 or ="007") and a float's .0. R writes 100000 as 1e+05. #}
{% macro tidy(id) -%}
    {%- set bare = "regexp_replace(%s, '^%s|%s$', '', 'g')" % (id, PADDING, PADDING) -%}
    {%- set unguarded = "regexp_replace(%s, '^=\"(.*)\"$|^''([-+=@\\d].*)', '\\1\\2')" % bare -%}
    case
        {#- Most ids need none of it, which these tests tell sooner than a pattern could. #}
        when {{ id }} > '"' and {{ id }}[-1] > ' ' and strlen({{ id }}) = length({{ id }}) and not (
            prefix({{ id }}, '''') or prefix({{ id }}, '=') or contains({{ id }}, '+0')
            or suffix({{ id }}, '0') and (contains({{ id }}, '.') or contains({{ id }}, ','))
        ) then {{ id }}
        when regexp_full_match({{ id }}, '\de\+0\d') then {{ id }}::double::bigint::varchar
        else nullif(regexp_replace({{ unguarded }}, '^(\d+)[.,]00?$|^(\d{4,})[.,]0+$', '\1\2'), '')
    end
{%- endmacro %}

{# `lowercase_users` is true, false, or none for e-mail addresses only. #}
{% macro cased(id, lowercase_users) -%}
    {%- if lowercase_users is none -%} if(contains({{ id }}, '@'), lower({{ id }}), {{ id }})
    {%- elif lowercase_users -%} lower({{ id }})
    {%- else -%} {{ id }}
    {%- endif -%}
{%- endmacro %}

{# A spreadsheet's errors look alike in every language: #N/A, #REF!, #NAME?, #WERT!. #}
{% macro is_nobody(id) -%}
    (list_contains($nobody, lower({{ id }})) or prefix({{ id }}, '#') and regexp_matches({{ id }}, '^#(\pL/\pL|NV|.*[!?])$'))
{%- endmacro %}
