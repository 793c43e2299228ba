-- One row if the log ends with a day or two that stand far from all others, as a mistyped date does.
with steps as (
    select day, lag(day) over (order by day) as day_before, row_number() over (order by day desc) as from_the_end
    from (select distinct day from daily)
),

-- A log of only a few days has no usual pause to judge by.
usual as (
    select max(day - day_before) as pause from steps where from_the_end > 2 having count(*) >= $longest_pause_days
)

select day, day_before
from steps, usual
where from_the_end <= 2
    and day > coalesce($accepted_day::date, day - 1)
    and day - day_before > greatest($longest_pause_days, 2 * pause)
order by day
