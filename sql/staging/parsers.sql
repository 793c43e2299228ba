{# How a cell becomes a value of each kind, for typed.sql. A value is NULL where the cell is blank or unreadable. #}

{% set EXACT = 2 ** 53 %}
{% set FLOATS = ("DOUBLE", "FLOAT") %}

{# Whether the file's own type already suits the column, so that the cell need not pass through text. #}
{% macro native(column) -%}
    {%- if column.kind in ("integer", "number", "money") and column.type in FLOATS + ("BIGINT", "INTEGER") -%} number
    {%- elif column.kind in ("time", "moment") and not column.style -%} time
    {%- elif column.kind == "text" and column.type in FLOATS -%} float
    {%- endif -%}
{%- endmacro %}

{% macro cell(column) -%}
    {%- set raw = "c" ~ column.at -%}
    {%- if native(column) -%} {{ raw }}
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
    {%- elif column.kind == "text" and column.lowercase == "all" -%} lower({{ x }})
    {%- elif column.kind == "text" and column.lowercase == "addresses" -%} if(contains({{ x }}, '@'), lower({{ x }}), {{ x }})
    {%- elif column.kind == "text" -%} {{ x }}
    {%- elif column.kind == "flag" -%}
        case
            when lower({{ x }}) in ({{ words.YES | quoted }}) or try_cast({{ x }} as double) = 1 then true
            when lower({{ x }}) in ({{ words.NO | quoted }}) or try_cast({{ x }} as double) = 0 then false
        end
    {%- elif column.kind == "moment" -%}
        coalesce(try_cast({{ x }} as timestamptz)::timestamp, try_cast({{ x }} as timestamp), {{ day(column, x, n) }})
    {%- elif column.kind == "time" -%}
        {#- A two-digit year read as the year 24, or a placeholder such as 9999-12-31, is no date of a sale. -#}
        nullif(nullif(least(greatest({{ day(column, x, n) }}, date '1900-01-01'), date '2200-01-01'),
            date '1900-01-01'), date '2200-01-01')
    {%- elif native(column) and column.type not in FLOATS -%}
        {{ x }}::{{ "bigint" if column.kind == "integer" else "double" }}
    {%- elif column.kind == "integer" -%} {{ whole(x, column.type) if native(column) else integer(x) }}
    {%- elif native(column) -%} case when isfinite({{ x }}) then {{ x }}::double end
    {%- else -%} {{ number(x) }}
    {%- endif -%}
{%- endmacro %}

{# Past 2^53 a double has lost digits, and a float past 2^24. #}
{% macro whole(x, type="DOUBLE") -%}
    case when {{ x }} = trunc({{ x }}) and abs({{ x }}) < {{ EXACT if type == "DOUBLE" else 2 ** 24 }}
        then {{ x }}::bigint end
{%- endmacro %}

{% macro integer(x) -%}
    case
        when regexp_full_match({{ x }}, '[-+]?\d+(\.0|\.00)?') then try_cast({{ x }} as bigint)
        else {{ whole(number(x)) }}
    end
{%- endmacro %}

{% macro number(x) -%}
    {%- set bare = "replace(trim(" ~ x ~ ", '$€£¥ '), '−', '-')" -%}
    case
        when regexp_matches({{ x }}, $two_way_number) and not ($decimal_mark <> '' and contains({{ x }}, $decimal_mark))
            then null
        when regexp_full_match({{ bare }}, '[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d\d?)?')
            then try_cast(replace({{ bare }}, ',', '.') as double)
        when regexp_full_match({{ bare }}, '-?\d{1,3}(,\d{3})+\.\d+') then try_cast(replace({{ bare }}, ',', '') as double)
        when regexp_full_match({{ bare }}, '-?\d{1,3}([.\pZ]\d{3})+,\d+')
            then try_cast(replace(regexp_replace({{ bare }}, '[.\pZ]', '', 'g'), ',', '.') as double)
    end
{%- endmacro %}

{# A time with a zone is moved to the shop's zone, if one is set. Any other falls on the day that it states. #}
{% macro day(column, x, n) -%}
    {%- if column.type == "TIMESTAMP WITH TIME ZONE" -%} {{ local(column, x, n) }}
    {%- elif not column.style -%} try_cast({{ x }} as date)
    {%- elif column.style == "iso" -%} {{ iso(column, x, n) }}
    {%- elif column.style == "unix" -%}
        {%- set count = "try_cast(" ~ x ~ " as double)" -%}
        {%- set millis = "case when " ~ count ~ " between 1e8 and 1e10 then " ~ count ~ " * 1000 when " ~ count
            ~ " between 1e11 and 1e13 then " ~ count ~ " end" -%}
        {{ local(column, "epoch_ms((" ~ millis ~ ")::bigint)::timestamptz", n) }}
    {%- else -%}
        {%- set text = "regexp_replace(" ~ x ~ ", $time_of_day, '')" if column.style == "dated" else x -%}
        {#- 829 is 0829 that lost its zero. -#}
        {%- set text = "regexp_replace(" ~ text ~ ", '^(\\d{3})$', '0\\1')" -%}
        {%- set parsed = "try_strptime(" ~ text ~ " || $year_" ~ n ~ ", $format_" ~ n ~ ")" -%}
        {#- A workbook's date cells arrive as ISO text, however they were shown. -#}
        coalesce(
            {{ local(column, parsed, n) if column.style == "zoned" else parsed ~ "::date" }},
            case when regexp_matches({{ x }}, '^\d{4}-\d\d-\d\d') then {{ iso(column, x, n) }} end
        )
    {%- endif -%}
{%- endmacro %}

{% macro iso(column, x, n) -%}
    {%- if column.timezone -%}
        {%- set tidy = "regexp_replace(" ~ x ~ ", '(\\d) ([-+]\\d)', '\\1\\2')" -%}
        case
            when regexp_matches({{ x }}, ':\d\d(\.\d+)? ?([-+]\d|[B-OQ-Z]|[AP][A-LN-Z])')
                then {{ local(column, "try_cast(" ~ tidy ~ " as timestamptz)", n) }}
            else try_cast({{ x }} as timestamp)::date
        end
    {%- else -%} try_cast({{ x }} as timestamp)::date
    {%- endif -%}
{%- endmacro %}

{% macro local(column, instant, n) -%}
    timezone({{ "$zone_" ~ n if column.timezone else "'UTC'" }}, {{ instant }})::date
{%- endmacro %}
