-- One row a cutoff and a pair of the sample that bought again: on how many days, for how much, and how soon and late.
select
    cutoff,
    user_id,
    merchant_id,
    count_if(is_purchase)::integer as label_orders,
    -- Net of the horizon's returns, and unknown if a day's amount is. Sums in another order differ in their last digits.
    if(bool_or(is_purchase and amount is null), null, greatest(round(sum(amount), 4), 0))::double as label_spend,
    (min(if(is_purchase, day, null)) - cutoff)::integer as label_days,
    (max(if(is_purchase, day, null)) - cutoff)::integer as label_last_days
from ({% include "intermediate/payments.sql" %}

)
join cutoffs on {% include "intermediate/label.sql" %}

where {% include "intermediate/sampled.sql" %}

group by cutoff, user_id, merchant_id
having label_orders > 0
