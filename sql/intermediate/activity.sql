-- One row a subject and day. A merchant's days are pooled as far as the windows and months allow.
{% from "intermediate/boundary.sql" import as_of, pooled with context %}
{% if is_classic %}
-- The classic recipe needs only totals, which are quicker without the days.
select
    {{ "merchant_id, pooled_day as day" if subject.spans_buckets else grain }},
    {% for name, code in ACTION_CODES.items() %}
    count_if(action = {{ code }})::bigint as {{ name }},
    {% endfor %}
from {{ pooled(ref("seen")) if subject.spans_buckets else ref("pair_history" if subject.name == "pair" else "history") }}
group by all
{% else %}
{% set is_summed = subject.spans_buckets or subject.name == "user" and "merchant" in has %}
select
    {{ "merchant_id, pooled_day as day, count(*)::integer" if subject.spans_buckets else grain ~ ", ago, 1" }} as days,
    {% for name in ACTION_CODES %}
    {{ "sum" if is_summed }}({{ name }})::integer as {{ name }},
    {% endfor %}
    {{ "sum" if is_summed }}({{ ACTION_CODES | join(" + ") }})::integer as events
{% if subject.spans_buckets %}
from {{ pooled(ref("visits"), WINDOWS | list + range(0, (MONTHS + 1) * MONTH_DAYS, MONTH_DAYS) | list) }}
{% else %}
from {{ as_of(ref("visits"), members, keys) }}
{% endif %}
{{ "group by all" if is_summed }}
{% endif %}
