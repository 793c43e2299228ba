-- One row a version of an order that a newer one replaces. A version is an order's lines in one file, as of one update.
with lines as not materialized (
    from ({% include "staging/shop/whole.sql" %})
    {{ "anti join copies using (order_key, age)" if "copies" in kept }}
    where order_id is not null and day is not null
),

contested as (
    select order_key from lines group by all having min(age) < max(age) or min(updated_at) < max(updated_at)
),

versions as (
    select
        order_key,
        minute,
        age,
        updated_at,
        count(*) as lines,
        list(content) as contents,
        sum(content) as checksum,
        list(hash(item_id)) filter (item_id is not null) as items,
        bool_and(is_return) as is_refund,
        min(lower(status)) as status,
        bool_or(position = top) as starts_file,
        bool_or(position = bottom) as ends_file,
        bool_or(is_reversed) as is_reversed,
        -- The rest is of the order in the whole file, since some tables date each line's own update.
        max(updated_at) over in_file as last_update,
        bool_or(bool_or(is_reversed)) over in_file as has_reversal,
        bool_or(coalesce(bool_or(status ilike '%refund%'), false)) over in_file as says_refunded,
        max(coalesce(max(order_refund), sum(refund), 0)) over in_file as refunded,
        bool_or(bool_or(has_excluded_status)) over in_file as is_excluded
    from lines
    semi join contested using (order_key)
    group by order_key, minute, age, updated_at
    window in_file as (partition by order_key, age)
),

ranked as (
    select
        *,
        -- Where one file has no time of day, the day alone must do.
        if(bool_or(minute::time = '00:00') over (partition by order_key), hash(order_key), hash(order_key, minute)) as identity,
        row_number() over (
            partition by order_key
            order by not is_refund, last_update nulls first, has_reversal, says_refunded, refunded, recency, not is_excluded,
                age, updated_at nulls first, minute
        ) as newness
    from versions
    join (select age, recency, part from files) using (age)
),

-- Of versions with the same lines only the newest can stand, so only the others need comparing two by two.
different as (
    select *, count_if(starts_file and ends_file) over (partition by identity) as whole_files
    from ranked
    qualify newness = max(newness) over (partition by identity, checksum)
),

-- Each version with each newer one, and whether it stands beside that or is replaced by it.
compared as (
    select
        old.order_key,
        old.newness,
        coalesce(old.status = new.status, true) and old.is_reversed = new.is_reversed as is_alike,
        old.age = new.age and old.updated_at is not distinct from new.updated_at
        or not list_has_any(old.contents, new.contents) and (
            -- Money given back is no version of the purchase.
            old.is_refund <> new.is_refund
            -- Lines of one order, each updated on its own.
            or old.age = new.age and coalesce(
                not list_has_any(old.items, new.items), is_alike and new.updated_at - old.updated_at < interval 1 minute
            )
            -- One export in parts, cut inside the order.
            or is_alike and coalesce(old.last_update = new.last_update, true)
                and not coalesce(list_has_any(old.items, new.items), false) and (
                    {% for first, second in (("old", "new"), ("new", "old")) %}
                    {{ first }}.ends_file and {{ second }}.starts_file and (
                        {{ second }}.age - {{ first }}.age between 1 and 1 + old.whole_files
                        or {{ second }}.part - {{ first }}.part between 1 and 1 + old.whole_files
                    ) {{ "or" if loop.first }}
                    {% endfor %}
                )
        ) as stands
    from different as old
    join different as new on new.identity = old.identity and new.newness > old.newness
),

standing as (
    select order_key, newness from different
    except
    select order_key, newness from compared where stands is not true
)

select order_key, minute, age, updated_at, lines
from ranked
anti join standing using (order_key, newness)
