-- One row a line that lacks its time, user or merchant, and gets it from its order.
-- A number may be used again, so a line without a time goes on from the nearest line with one, above it if possible.
with staged as not materialized ({% include "staging/shop/staged.sql" %}),

incomplete as (
    select order_id
    from staged
    semi join (
        select order_id from staged where day is null or user_id is null {{ "or merchant_id is null" if events.merchant }}
    ) using (order_id)
    group by all
    having bool_or(day is null) or count(user_id) not in (0, count(*)) or count(merchant_id) not in (0, count(*))
),

headed as (
    select
        *,
        if(day is not null, {'day': day, 'moment': moment, 'user_id': user_id, 'merchant_id': merchant_id}, null) as own,
        coalesce(last_value(own ignore nulls) over above, first_value(own ignore nulls) over below) as head
    from staged
    semi join incomplete using (order_id)
    window
        above as (partition by age, order_id order by position),
        below as (partition by age, order_id order by position rows between current row and unbounded following)
),

dated as (
    select
        age,
        position,
        order_id,
        min(position) over (partition by age, order_id) = top as starts_file,
        {'day': day, 'user_id': user_id, 'merchant_id': merchant_id} as written,
        head.day as day,
        head.moment as moment,
        coalesce(user_id, head.user_id) as user_id,
        coalesce(merchant_id, head.merchant_id) as merchant_id
    from headed
),

-- Two merchants may use one number on one day.
placed as (
    select * replace (coalesce(merchant_id, min(merchant_id) over (partition by age, order_id, day)) as merchant_id)
    from dated
)

select
    age,
    position,
    day,
    moment,
    merchant_id,
    coalesce(
        user_id,
        if(min(user_id) over same = max(user_id) over same, min(user_id) over same, null),
        -- Another file may know the buyer, who has since been erased, or of whose order this file has only the rest.
        if(
            (starts_file or moment::time <> '00:00') and min(user_id) over anywhere = max(user_id) over anywhere,
            min(user_id) over anywhere, null
        )
    ) as filled_user
from placed
window
    same as (partition by age, order_id, day, merchant_id),
    anywhere as (partition by order_id, moment, merchant_id)
qualify written is distinct from {'day': day, 'user_id': filled_user, 'merchant_id': merchant_id}
