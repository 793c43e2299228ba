-- One row a staged event of overlapping exports, and whether a newer file has another version of its order.
with lines as not materialized (
    select staged.* exclude (filename), files.age, files.holds_events
    from read_parquet($paths, filename = true, hive_partitioning = false) as staged
    join files on files.file = staged.filename
),

-- Rows that are no events count here: a cancelled version of an order replaces the paid one.
-- Rows dated after $as_of do not, since a replay must not see them.
newest as (
    select order_id, merchant_id, max(age) as age
    from lines
    where order_id is not null and coalesce(day <= $as_of::date, true)
    group by all
)

select lines.*, coalesce(lines.age < newest.age, false) as is_superseded
from lines
left join newest using (order_id, merchant_id)
where holds_events
