-- One row a row, with the part that it is written to: its user's bucket, or one past the buckets if it is left out.
select
    * exclude (left_out),
    coalesce({{ buckets }} + left_out, ({{ bucket }})::integer)::usmallint as part,
    action = {{ BUY }} as is_purchase
from ({{ rows }})
