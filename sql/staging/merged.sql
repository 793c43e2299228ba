-- One row an event of several staged files.
select *, null::integer as left_out
from staged
