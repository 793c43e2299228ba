-- One row a file and written part: what became of the lines that went there.
select
    age,
    file_index,
    count(*) filter (not is_part_refund) as lines,
    count(*) filter (action = $return and not is_part_refund) as returns,
    count(*) filter (is_part_refund) as part_refunds,
    count(*) filter (was_filled and not is_part_refund) as filled_from_order,
    count(*) filter (shared_total and not is_part_refund) as shared_total,
    count(*) filter (lowercased and not is_part_refund) as lowercased,
    list(distinct currency) filter (currency is not null) as currencies
from read_parquet($parts, hive_partitioning = false)
group by age, file_index
