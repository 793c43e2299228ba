-- One row a file of $lines that has any.
select
    file,
    min(day) as first_day,
    max(day) as last_day,
    max(moment) as last_moment,
    count(*) as lines,
    count(*) filter (day is null or user_id is null{{ " or merchant_id is null" if has_merchant }}) as incomplete,
    min(file_row_number) as top,
    max(file_row_number) as bottom,
    {{ "sum(hash(*columns(* exclude (file))) >> 32)::bigint" if is_batch else "0" }} as checksum,
    count(*) - count(day) as undated
from read_parquet($lines, hive_partitioning = false)
group by file
order by file
