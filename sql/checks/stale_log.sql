-- One row if the log has gone without a new day for too many nights.
select max(day) as last_day, $idle_nights as nights
from daily
having nights >= $stale_nights
