-- One row a file and written part: what became of the lines that went there.
select
    age,
    file_index,
    count_if(not is_part_refund) as lines,
    count_if(action = $return and not is_part_refund) as returns,
    count_if(is_part_refund) as part_refunds,
    count_if(was_filled and not is_part_refund) as filled_from_order,
    count_if(shared_total and not is_part_refund) as shared_total,
    count_if(lowercased and not is_part_refund) as lowercased,
    list(distinct currency) filter (currency is not null) as currencies
from read_parquet($parts, hive_partitioning = false)
group by age, file_index
