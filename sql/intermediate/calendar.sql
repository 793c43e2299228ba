-- One row a day from the log's first to the last cutoff.
select $first_day::date + number::integer as day
from range(list_max($cutoffs::date[]) - $first_day::date + 1) as days(number)
