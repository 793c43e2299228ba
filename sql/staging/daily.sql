-- One row a day and action.
select day, action, count(*) as events
from events
group by all
order by all
