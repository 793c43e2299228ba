-- One row a moment at which a customer's order of that day has a number that they had before, and when that order began.
-- The lines of one order may differ a little in their times, so it takes a pause of an hour.
with timed as not materialized (
    select day_key, moment
    from ({% include "staging/shop/completed.sql" %})
    where order_id is not null and moment::time <> '00:00'
),

moments as (
    select *, moment - lag(moment) over (partition by day_key order by moment) >= interval 1 hour as begins
    from (
        select distinct *
        from timed
        semi join (select day_key from timed group by all having max(moment) - min(moment) >= interval 1 hour) using (day_key)
    )
)

select day_key, moment, max(if(begins, date_trunc('minute', moment), null)) over (partition by day_key order by moment) as reused_at
from moments
