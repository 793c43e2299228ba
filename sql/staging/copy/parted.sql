{# One row a row of `fetched`, or of `source`, with the first day of its part. That of an order is its earliest row's. #}
{# The bounds keep the parts to fewer than can be open at once. #}
{% set day = "coalesce(try_cast(rows.%s as date) - $recent_since, -9100)" % time %}
{% set own = "$recent_since + (if({0} >= 0, least({0}, 490) // 7 * 7, (greatest({0}, -9100) - 90) // 91 * 91))::integer".format(day) %}
select rows.*, coalesce(spread.earliest, {{ own }}) as {{ part }}
from {{ source | default("fetched") }} as rows
left join (
    select hash(rows.{{ order }}) as number, min({{ own }}) as earliest
    from {{ source | default("fetched") }} as rows
    where rows.{{ order }} is not null
    group by 1
    having min({{ own }}) < max({{ own }})
) as spread on spread.number = hash(rows.{{ order }})
