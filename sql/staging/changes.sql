-- How many rows of one file staging changed, by the kind of change.
select
    count(*) filter (filled_from_order) as filled_from_order,
    count(*) filter (lowercased) as lowercased,
    count(*) filter (shared_total) as shared_total
from lines
