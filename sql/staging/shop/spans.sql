-- One row a file of `lines` that has any.
select file, min(day) as first_day, max(day) as last_day, max(moment) as last_moment, count(*) as lines, count(*) - count(day) as undated
from lines
group by file
order by file
