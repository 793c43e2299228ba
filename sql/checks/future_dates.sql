-- One row if events are dated after $today, which would move every window into days that are empty.
select sum(events)::bigint as events, min(day) as first_day
from daily
where day > $today
having count(*) > 0
