-- One row a pair that a file lists, to learn from or to score. `position` is its place in the labels file.
with listed as (
    {% for file in files %}
    select user_id, merchant_id, {{ "label, position" if file == "labelled" else "null, null" }} from {{ file }}
    {{ "union all" if not loop.last }}
    {% endfor %}
)

select
    user_id,
    merchant_id,
    max(label)::tinyint as label,
    min(position) as position,
    bool_or(pairs.label is null) as is_scored,
    {{ bucket }} as bucket
from listed as pairs(user_id, merchant_id, label, position)
group by user_id, merchant_id
order by bucket
