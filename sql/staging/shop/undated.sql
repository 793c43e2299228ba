-- One row a line that would be an event, but that no line of its order gives a date. `position` counts from 0.
with lines as (
    select
        *,
        file_row_number as position,
        {{ "null as order_id," if not events.order }}
        false
        {{ "or coalesce(is_cancelled, false)" if events.cancelled }}
        {{ "or coalesce(list_contains($excluded::varchar[], status), false)" if events.status }}
        as is_excluded
    from read_parquet($lines, hive_partitioning = false)
)

select position
from lines
anti join (from lines where day is not null or is_excluded) using (file, order_id)
where day is null and not is_excluded {{ "and is_kept" if events.keep_rows }} {{ "and code is not null" if events.action }}
