-- One row if the log ends with a day or two that stand far from all others, as a mistyped date does.
with steps as (
    select day, lag(day) over (order by day) as day_before, row_number() over (order by day desc) as from_the_end
    from (select distinct day from daily)
)

select day, day_before
from steps
where from_the_end <= 2
    and day - day_before > (select greatest($longest_pause_days, 2 * max(day - day_before)) from steps where from_the_end > 2)
order by day
