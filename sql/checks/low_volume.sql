-- One row a new day with far fewer events than the same weekday had in the eight weeks before.
-- A day without any events is a closed shop, and the stale check's business.
with days as (
    select day, sum(events)::bigint as events
    from daily
    group by day
),

compared as (
    select
        day,
        events,
        median(events) over earlier as usual,
        count(*) over earlier as weeks
    from days
    window earlier as (
        partition by dayofweek(day) order by day range between interval 56 days preceding and interval 1 day preceding
    )
),

-- Some shops have such days by nature: on holidays, or between appeals.
quietest as (
    select *, quantile_cont(events / usual, 0.02) over earlier as quiet_share
    from compared
    window earlier as (order by day range between interval 400 days preceding and interval 1 day preceding)
)

select day, events, usual
from quietest
where day > coalesce($known_day::date, (select max(day) - 1 from days))
    and weeks >= 3
    and usual >= $fewest_usual_events
    and events < least($low_share, quiet_share / 2) * usual
order by day
