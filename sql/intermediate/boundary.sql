{# The boundary rule: a cutoff sees the days up to and including its own. `ago` counts the days back from it. #}

{# A user's rows, once for each snapshot that sees them. A snapshot is a user at a cutoff. #}
{% macro as_of(rows, of="snapshots", keys="user_id") -%}
    (select *, (cutoff - day)::integer as ago from {{ rows }} join {{ of }} using ({{ keys }}) where day <= cutoff)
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
    {{ rows }} join (
        select day, min(cutoff - ago) as pooled_day
        from calendar, cutoffs, unnest({{ agos | list }}) as agos(ago)
        where day <= cutoff - ago
        group by day
    ) using (day)
{%- endmacro %}

{# One action's bits of `touched`, for a row with an `ago`. #}
{% macro spans() -%}
    ({{ 2 ** EVER }} + (ago = 0)::uinteger * {{ 2 ** LAST_DAY }} + if(
        ago < {{ MONTHS * MONTH_DAYS }}, {{ 2 ** MONTH_0 }} << (ago // {{ MONTH_DAYS }}), 0
    ))::uinteger
{%- endmacro %}
