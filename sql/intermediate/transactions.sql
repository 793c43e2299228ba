-- One row a purchase or a return, up to and including the cutoff.
select * exclude (day), ($cutoff - day)::integer as ago
from events
where day <= $cutoff and action in ({{ BUY }}, {{ RETURN }})
