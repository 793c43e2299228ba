-- Rows that each tell what a subject's buyers added in a pool of days, for each cutoff that sees it.
-- A buyer's nth purchase adds 2n - 1 to the square of their purchases, so even a spread is a sum over days.
{% from "intermediate/boundary.sql" import at_cutoffs, pooled with context %}
{% from "staging/names.sql" import name_of with context %}
{% set agos = [0, MONTH_DAYS] %}
with
{% if subject.name in ("merchant_gender", "merchant_age") %}
named as (
    select user_id, {{ name_of("user") }} as user_name from (select distinct user_id from {{ lines_of("merchant") }})
),

profiles as (
    {% with of = "named" %}{% include "intermediate/profiles.sql" %}{% endwith +%}
),

lines as not materialized (from {{ lines_of("merchant") }} join profiles using (user_id)),
{% else %}
lines as not materialized (from {{ lines_of(*subject.kinds) }}),
{% endif %}

-- Most lines are these, which need only counting.
firsts as (from lines where gap is null),

repeats as materialized (select {{ keys }}, day, nth_line, nth_day, gap from lines where gap is not null),

-- Who comes back within a month is settled only at its end.
settlings as (
    select {{ keys }}, day - gap + {{ MONTH_DAYS }} as day
    from repeats
    where nth_day = 2 and gap > 0 and gap < {{ MONTH_DAYS }}
),

{% if subject.name == "merchant" %}
new_items as (
    select merchant_id, day, row_number() over (partition by user_id, merchant_id order by day) as nth_item
    from {{ lines_of("merchant", "item") }}
    where nth_line = 1 and item_id is not null
),

{% endif %}
gains as (
    select
        {{ keys }},
        pooled_day as day,
        count(*) as buyers,
        count_if(day = pooled_day)::bigint as buyers_on_its_last_day,
        {% for column in ("buys", "buy_days") %}
        buyers as {{ column }}, buyers as {{ column }}_squared, 1 as most_{{ column }},
        {% endfor %}
        0 as repeaters,
        0 as settled_repeaters,
        {{ "0 as items, 0 as items_squared, 0 as most_items" if subject.name == "merchant" }}
    from {{ pooled("firsts", agos) }}
    group by {{ keys }}, pooled_day

    union all by name
    select
        {{ keys }},
        pooled_day as day,
        count(*) as buys,
        (2 * sum(nth_line) - count(*))::bigint as buys_squared,
        max(nth_line) as most_buys,
        count_if(gap > 0)::bigint as buy_days,
        sum(if(gap > 0, 2 * nth_day - 1, 0))::bigint as buy_days_squared,
        max(nth_day) as most_buy_days,
        count_if(gap > 0 and nth_day = 2)::bigint as repeaters,
        count_if(gap >= {{ MONTH_DAYS }} and nth_day = 2)::bigint as settled_repeaters
    from {{ pooled("repeats", agos) }}
    group by all

    union all by name
    select {{ keys }}, pooled_day as day, count(*) as settled_repeaters
    from {{ pooled("settlings") }}
    group by all
    {% if subject.name == "merchant" %}

    union all by name
    select
        merchant_id,
        pooled_day as day,
        count(*) as items,
        sum(2 * nth_item - 1)::bigint as items_squared,
        max(nth_item) as most_items
    from {{ pooled("new_items") }}
    group by all
    {% endif %}
)

from {{ at_cutoffs("gains") }}
