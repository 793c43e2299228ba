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
)

select day, events, usual
from compared
where day > coalesce($known_day::date, (select max(day) - 1 from days))
    and weeks >= 3
    and usual >= $fewest_usual_events
    and events < $low_share * usual
order by day
