{# The boundary rule: a cutoff sees the days up to and including its own. `ago` counts the days back from it. #}

{# A user's rows, once for each snapshot that sees them. A snapshot is a user at a cutoff. #}
{% macro as_of(rows, of="snapshots", keys="user_id") -%}
    {%- if is_one_snapshot and of == "snapshots" -%}
        {%- set paired = "(select *, user_id as snapshot_id, $cutoffs[1] as cutoff from %s)" % rows -%}
    {%- else -%}
        {%- set paired = "%s join %s using (%s)" % (rows, of, keys) -%}
    {%- endif -%}
    (select *, (cutoff - day)::integer as ago from {{ paired }} where day <= cutoff)
{%- endmacro %}

{# Rows about all users, once for each cutoff that sees them. #}
{% macro at_cutoffs(rows) -%}
    (select *, (cutoff - day)::integer as ago from {{ rows }} join (select cutoff from cutoffs) on day <= cutoff)
{%- endmacro %}

{#
Rows with a `pooled_day`: the next day that lies one of `agos` before a cutoff. No cutoff tells apart the days of a
pool, so their rows can be added up once for all cutoffs.
#}
{% macro pooled(rows, agos=[0]) -%}
    {%- if is_one_cutoff and agos == [0] -%}
    (select *, $cutoffs[1] as pooled_day from {{ rows }} where day <= pooled_day)
    {%- else -%}
    {{ rows }} join (
        select day, min(cutoff - ago) as pooled_day
        from calendar, cutoffs, unnest({{ agos | list }}) as agos(ago)
        where day <= cutoff - ago
        group by day
    ) using (day)
    {%- endif -%}
{%- endmacro %}

{# One action's bits of `touched`, for a row with an `ago`. #}
{% macro spans() -%}
    ($spans::uinteger[])[least(ago, {{ SPAN_BITS | length - 1 }}) + 1]
{%- endmacro %}
