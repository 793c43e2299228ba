-- One row an event that features may see. This is the boundary rule: days up to and including the cutoff.
-- `touched` is bit {{ SPANS }} * action + span. Spans: the last day, the rest of month 0, months 1 to 5, all before.
select
    user_id,
    merchant_id,
    {{ "item_id," if not is_classic }}
    category_id,
    brand_id,
    action,
    {{ "quantity, amount," if has_money }}
    ($cutoff - day)::integer as ago,
    1::uinteger << (action * {{ SPANS }} + least((ago + {{ MONTH_DAYS }}) // {{ MONTH_DAYS }} - (ago = 0)::int, {{ SPANS - 1 }}))::uinteger as touched
from events
where day <= $cutoff and action != {{ RETURN }}
