-- One row a user and a merchant that they touched, with the days on which they first did what.
{% from "staging/names.sql" import name_of with context %}
select
    *,
    -- The hash's high bits, since its low ones may choose the bucket.
    (hash({{ name_of("user") }}) >> 32)::uinteger as draw
from (
    select
        user_id,
        merchant_id,
        min(day) as visits_since,
        {# For a single cutoff any later visit will do, and the last is quicker to find. #}
        {{ "nullif(max(day), min(day))" if is_one_cutoff and "browsing" in has else "min(day, 2)[2]" }} as second_visit,
        min(if(buys > 0, day, null)) as purchases_since,
        min(if(favorites > 0, day, null)) as first_favorite
    from {{ ref("visits") }}
    group by all
)
