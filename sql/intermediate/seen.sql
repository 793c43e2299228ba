-- One row an event that some cutoff sees, but for returns.
select user_id, merchant_id, {{ "item_id, " if not is_classic }}category_id, brand_id, day, action
from events
where day <= list_max($cutoffs::date[]) and action != {{ RETURN }}
