{# How a cell becomes a value of each kind, for typed.sql. A value is NULL where the cell is blank or unreadable. #}

{% set EXACT = 2 ** 53 %}
{% set FLOATS = ("DOUBLE", "FLOAT") %}

{# Whether the file's own type already suits the column, so that the cell need not pass through text. #}
{% macro native(column) -%}
    {%- if column.kind in ("integer", "number", "money")
        and (column.type in FLOATS + ("BIGINT", "INTEGER") or column.type.startswith("DECIMAL")) -%} number
    {%- elif column.kind in ("time", "moment") and not column.style -%} time
    {%- elif column.kind == "text" and column.type in FLOATS -%} float
    {%- endif -%}
{%- endmacro %}

{% macro cell(column) -%}
    {%- set raw = "c" ~ column.at -%}
    {%- if native(column) -%} {{ raw }}
    {%- elif column.keeps_spaces -%} {{ raw }}::varchar
    {%- else -%}
        {%- set text = raw ~ "::varchar" -%}
        {#- Trimming is slow, so only a cell with a space at one end goes through it. -#}
        case
            when {{ text }} < '!' or suffix({{ text }}, ' ') then nullif(trim({{ text }}, ' ' || chr(9)), '')
            else {{ text }}
        end
    {%- endif -%}
{%- endmacro %}

{% macro is_blank(column, n) -%}
    (cell_{{ n }} is null
    {%- if native(column) and column.type in FLOATS %} or isnan(cell_{{ n }})
    {%- elif not native(column) %} or lower(cell_{{ n }}) in ({{ words.BLANK | quoted }})
    {%- endif %})
{%- endmacro %}

{% macro value(column, n) -%}
    {%- set x = "cell_" ~ n -%}
    {%- if native(column) == "float" -%}
        case when {{ x }} <> trunc({{ x }}) then {{ x }}::varchar else ({{ whole(x, column.type) }})::varchar end
    {%- elif column.kind == "text" -%} {{ x }}
    {%- elif column.kind == "flag" -%}
        case
            when lower({{ x }}) in ({{ words.YES | quoted }}) or try_cast({{ x }} as double) = 1 then true
            when lower({{ x }}) in ({{ words.NO | quoted }}) or try_cast({{ x }} as double) = 0 then false
        end
    {%- elif column.kind in ("time", "moment") -%}
        {#- A two-digit year read as the year 24, or a placeholder such as 9999-12-31, is no date of a sale. -#}
        case when written_{{ column.first }} >= timestamp '1900-01-02' and written_{{ column.first }} < timestamp '2200-01-01'
            then {{ day(column, n) if column.kind == "time" else moment(column) }} end
    {%- elif column.kind == "integer" and column.type.startswith("DECIMAL") -%}
        case when {{ x }} = trunc({{ x }}) then try_cast({{ x }} as bigint) end
    {%- elif native(column) and column.type not in FLOATS -%}
        {{ x }}::{{ "bigint" if column.kind == "integer" else "double" }}
    {%- elif column.kind == "integer" -%} {{ whole(x, column.type) if native(column) else integer(column, x) }}
    {%- elif native(column) -%} case when isfinite({{ x }}) then {{ x }}::double end
    {%- else -%} {{ number(column, x) }}
    {%- endif -%}
{%- endmacro %}

{# Past 2^53 a double has lost digits, and a float past 2^24. #}
{% macro whole(x, type="DOUBLE") -%}
    case when {{ x }} = trunc({{ x }}) and abs({{ x }}) < {{ EXACT if type == "DOUBLE" else 2 ** 24 }}
        then {{ x }}::bigint end
{%- endmacro %}

{% macro integer(column, x) -%}
    case
        when regexp_full_match({{ x }}, '[-+]?\d+(\.0|\.00)?') then try_cast({{ x }} as bigint)
        else list_transform([{{ number(column, x) }}], lambda parsed: {{ whole("parsed") }})[1]
    end
{%- endmacro %}

{# The patterns are in reading/numbers.py. Which of them takes 1.200 depends on the file's decimal mark. #}
{% macro number(column, x) -%}
    {%- set sign = "if(regexp_matches(" ~ x ~ ", '(^|[^.,]|\\D\\.)[-−(]'), -1, 1)" -%}
    case
        when regexp_full_match({{ x }}, $plain_number) then try_cast(replace({{ x }}, ',', '.') as double)
        {# Two signs, or half a pair of brackets. #}
        when not regexp_full_match({{ x }}, '[^-−+()]*([-−+]|\([^-−+()]*\))?[^-−+()]*') then null
        {# The point of "Rs." goes with the currency. #}
        when regexp_matches({{ x }}, $point_number)
            then {{ sign }} * try_cast(regexp_replace({{ x }}, '[\pL/]\.|[^\d.]', '', 'g') as double)
        when regexp_matches({{ x }}, $comma_number)
            then {{ sign }} * try_cast(replace(regexp_replace({{ x }}, '[^\d,]', '', 'g'), ',', '.') as double)
        {% if strict and has_money and column.lenient %}
        when regexp_matches({{ x }}, $any_number) then error('a doubtful number')
        {% endif %}
    end
{%- endmacro %}

{# The date and the clock that a cell states, before AM, PM or a zone is applied. A count since 1970 is in UTC. #}
{% macro written(column) -%}
    {%- set n = column.first -%}
    {%- set x = "cell_" ~ n -%}
    {%- if column.type == "TIMESTAMP WITH TIME ZONE" -%} {{ in_utc(x) }}
    {%- elif not column.style -%} try_cast({{ x }} as timestamp)
    {%- elif column.style == "iso" -%}
        {#- The cast passes over a zone or PM, but not over both. -#}
        coalesce(try_cast({{ x }} as timestamp), try_cast({{ without_zone(x) }} as timestamp))
    {%- else -%}
        coalesce(
            {{ unix(x) if column.style == "unix" else formatted(column, x, n) }},
            {# A workbook's date cells arrive as ISO text, however they were shown. #}
            case when regexp_matches({{ x }}, '^\d{4}-\d\d-\d\d') then
                {{ "try_cast(" ~ x ~ " as timestamp)" if column.trusts_iso else "error('a doubtful date')" }} end
        )
    {%- endif -%}
{%- endmacro %}

{# Seconds, or milli-, micro- or nanoseconds: between 1973 and 2286 their sizes do not overlap. #}
{% macro unix(x) -%}
    {%- set count = "try_cast(" ~ x ~ " as double)" -%}
    make_timestamp(case
        {% for power in (0, 3, 6, 9) %}
        when {{ count }} between 1e{{ 8 + power }} and 1e{{ 10 + power }} then {{ count }} * 1e{{ 6 - power }}
        {% endfor %}
    end::bigint)
{%- endmacro %}

{% macro formatted(column, x, n) -%}
    {%- set without_time = "regexp_replace(" ~ x ~ ", $time_of_day, '')" -%}
    {%- set text = {"dated": without_time, "zoned": without_zone(x), "timed": x}[column.style] -%}
    {#- 829 is 0829 that lost its zero. -#}
    try_strptime(regexp_replace({{ text }}, '^(\d{3})$', '0\1') || $year_{{ n }}, $format_{{ n }})
    {%- if column.style == "dated" and column.needs_clock -%}
        ::date + coalesce(
            nullif(try_cast(regexp_extract({{ x }}, '\d\d?:\d\d(:\d\d(\.\d+)?)?') as time), time '24:00'), time '00:00'
        )
    {%- endif -%}
{%- endmacro %}

{# A time with a zone is moved to the shop's zone, if one is set. Any other falls on the day that it states. #}
{% macro day(column, n) -%}
    {%- set x, stated = "cell_" ~ column.first, "written_" ~ column.first -%}
    {%- if not column.timezone or not column.style and column.type != "TIMESTAMP WITH TIME ZONE" -%} {{ stated }}::date
    {%- elif not column.style -%} timezone($zone_{{ n }}, {{ x }})::date
    {%- else -%}
        case
            when regexp_matches({{ x }}, $zoned) and {{ has_suffix(column) }} then timezone($zone_{{ n }}, {{ instant(column) }})::date
            {% if column.style == "unix" %}
            when not contains({{ x }}, '-') then timezone($zone_{{ n }}, {{ stated }}::timestamptz)::date
            {% endif %}
            else {{ stated }}::date
        end
    {%- endif -%}
{%- endmacro %}

{% macro moment(column) -%}
    {%- if column.style -%}
        case
            when {{ has_suffix(column) }} then coalesce({{ in_utc(instant(column)) }}, {{ clock(column) }})
            else written_{{ column.first }}
        end
    {%- else -%} written_{{ column.first }}
    {%- endif -%}
{%- endmacro %}

{# Whether anything follows the clock. #}
{% macro has_suffix(column) -%}
    {%- set x = "cell_" ~ column.first -%}
    {%- if column.style == "zoned" -%} true
    {%- else -%}
        case
            {#- Most cells stop at this cheap test. #}
            when {{ x }} like '____-__-__ __:__:__' then false
            else regexp_matches({{ x }}, ':\d\d(\.\d+)?[^\d.:]')
        end
    {%- endif -%}
{%- endmacro %}

{# What is written, on the 24-hour clock. #}
{% macro clock(column) -%}
    {%- set x, stated = "cell_" ~ column.first, "written_" ~ column.first -%}
    ({{ stated }} + to_hours(case
        when hour({{ stated }}) < 12 and regexp_matches({{ x }}, '\d\pZ?[Pp]\.?[Mm]\b') then 12
        when hour({{ stated }}) = 12 and regexp_matches({{ x }}, '\d\pZ?[Aa]\.?[Mm]\b') then -12
        else 0
    end))
{%- endmacro %}

{# DuckDB lacks the names of summer times, and takes BST for Bangladesh. #}
{% set OFFSETS = {
    "Z": "+00", "UTC": "+00", "GMT": "+00", "WET": "+00", "WEST": "+01", "BST": "+01", "CET": "+01", "CEST": "+02",
    "EET": "+02", "EEST": "+03", "MSK": "+03", "SGT": "+08", "HKT": "+08", "JST": "+09", "KST": "+09", "AEST": "+10",
    "AEDT": "+11", "NZST": "+12", "NZDT": "+13", "EDT": "-04", "EST": "-05", "CDT": "-05", "CST": "-06", "MDT": "-06",
    "MST": "-07", "PDT": "-07", "PST": "-08", "HST": "-10", "ET": " America/New_York", "CT": " America/Chicago",
    "MT": " America/Denver", "PT": " America/Los_Angeles",
} %}

{# NULL where the cell has no zone, or one that is not known. #}
{% macro instant(column) -%}
    {%- set x = "cell_" ~ column.first -%}
    {%- set zone = "regexp_extract(" ~ x ~ ", $zoned, 2)" -%}
    coalesce(
        {% if column.style == "iso" %}
        case when regexp_matches({{ x }}, '\d(Z| ?[-+][\d:]+)$')
            then try_cast(replace(replace({{ x }}, ' -', '-'), ' +', '+') as timestamptz) end,
        {% endif %}
        case when regexp_matches({{ x }}, $zoned) then try_cast(
            {{ clock(column) }}::varchar
            || coalesce((map {{ OFFSETS }})[{{ zone }}], regexp_replace(replace({{ zone }}, 'UTC', 'GMT'), '^\w', ' \0'))
        as timestamptz) end
    )
{%- endmacro %}

{% macro without_zone(x) -%} regexp_replace({{ x }}, $zoned, '\1\3') {%- endmacro %}

{% macro in_utc(instant) -%} make_timestamp(epoch_us({{ instant }})) {%- endmacro %}
