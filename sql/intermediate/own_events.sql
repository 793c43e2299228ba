-- One row an event and a cutoff that sees it, in the columns that an own feature may read.
{% from "intermediate/boundary.sql" import as_of, at_cutoffs with context %}
{% from "staging/names.sql" import name_of with context %}
{% set sign = "if(action = %d, -1, 1)" % RETURN %}
select
    {{ grain }},
    {{ "cutoff," if not subject.spans_buckets }}
    day,
    ago as days_ago,
    ['click', 'cart', 'buy', 'favorite', 'return'][action + 1] as action,
    user_id::bigint as user_key,
    {# Looking up a name is costly. #}
    {% for kind in ("merchant", "item", "category", "brand") if kind in has and kind in own_sql %}
    {{ name_of(kind) }}::varchar as {{ kind }},
    {% endfor %}
    {% for name in ("quantity", "amount") if name in has %}
    {{ sign }} * {{ name }} as {{ name }},
    {% endfor %}
    {{ "order_key," if "orders" in has }}
    {% for name, alias in aliases %}
    {{ name }} as {{ alias }},
    {% endfor %}
from {{ at_cutoffs("events") if subject.spans_buckets else as_of("events", members, keys) }}
