-- One row a line that would be an event, but that no line of its order gives a date. `position` counts from 0.
with lines as (select *, file_row_number as position from read_parquet($lines, hive_partitioning = false))

select position
from lines
anti join (from lines where day is not null or has_excluded_status or is_cancelled) using (file, order_id)
where day is null and is_kept and code is not null and not has_excluded_status and not is_cancelled
