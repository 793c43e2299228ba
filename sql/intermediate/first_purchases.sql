-- One row: the last day on which a listed pair first bought or, if none has, was seen.
with seen as (
    select min(day) filter (action = {{ BUY }}) as first_purchase, max(day) as last_event
    from {{ "purchases" if purchases_only else "events" }}
    semi join (from listed where bucket = $bucket {{ "and label is not null" if has_labels }})
        using (user_id, merchant_id)
    where day <= $as_of
    group by user_id, merchant_id
)

select coalesce(max(first_purchase), max(last_event)) as day
from seen
