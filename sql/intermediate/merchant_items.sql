-- One row a snapshot and a merchant that the user bought from.
{% from "intermediate/boundary.sql" import as_of with context %}
select snapshot_id, merchant_id, count(item_id) as items_bought
from {{ as_of(lines_of("merchant", "item")) }}
where nth_line = 1
group by all
