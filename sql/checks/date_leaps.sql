-- One row a new day that lies much further ahead than time has moved on: the future of a log from years ago.
with steps as (
    select day, lag(day) over (order by day) as day_before
    from (select distinct day from daily)
)

select day, day_before
from steps
where day > $known_day::date and day - day_before > $waited_nights + $longest_leap_days
order by day
