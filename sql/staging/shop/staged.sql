{# One row a line of any file, with the file's `age` (higher is newer) and the line's `position` in it. #}
{% set absent = {
    "merchant_id": "0", "code": "$buy::utinyint", "is_kept": "true", "is_cancelled": "false",
    "item_id": "null::bigint", "category_id": "null::bigint", "brand_id": "null::bigint", "updated_at": "null::timestamp",
    "order_id": "null::bigint", "status": "null::varchar", "currency": "null::varchar", "charges": "0",
} %}
{% if "scope" in built %}
from scope
{% else %}
select
    *,
    {% for name in absent | list + ["quantity", "price", "discount", "refund", "order_total", "order_discount", "order_refund"] if name not in stored %}
    {{ absent.get(name, "null::double") }} as {{ name }},
    {% endfor %}
    {{ "is_reversal is not null" if events.status else "false" }} as has_excluded_status,
    coalesce({{ "is_reversal or " if events.status }}is_cancelled, false) as is_reversed
from (select *, file_index as batch, file_row_number as position from read_parquet($paths, hive_partitioning = false))
join (select batch, file, age, first_day, top, bottom from files) using (batch, file)
{{ "left join excluded_statuses using (batch, status)" if events.status }}
{% endif %}
