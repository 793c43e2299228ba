-- One row a pair that a file lists, to learn from or to score. `position` is its place in the labels file.
with listed as (
    {% for file in files %}
    select user_id, merchant_id, {{ "label, position" if file == "labelled" else "null, null" }} from {{ file }}
    {{ "union all" if not loop.last }}
    {% endfor %}
),

pairs as (
    select
        user_name,
        merchant_name,
        max(label)::tinyint as label,
        min(position) as position,
        bool_or(rows.label is null) as is_scored
    from listed as rows(user_name, merchant_name, label, position)
    group by user_name, merchant_name
),

numbered as (
    select
        *,
        {% for kind, names in (("user", "user_names"), ("merchant", "names")) %}
        {% if kind == "merchant" and "merchant" not in has %}
        0 as merchant_id,
        {% elif "names" in has %}
        -- One that the log lacks gets a negative number, which no other has.
        coalesce(
            (select id from {{ names }} where name = {{ kind }}_name), -dense_rank() over (order by {{ kind }}_name)
        ) as {{ kind }}_id,
        {% else %}
        {{ kind }}_name as {{ kind }}_id,
        {% endif %}
        {% endfor %}
    from pairs
)

select *, {{ bucket }} as bucket
from numbered
order by bucket
