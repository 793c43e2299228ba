-- One row for all lines of a file and day that went to the same written part, and were treated alike.
select
    file_index, age, day, action, currency, is_part_refund, was_filled as filled_from_order, shared_total, lowercased,
    count(*) as lines
from read_parquet($parts, hive_partitioning = false)
group by all
