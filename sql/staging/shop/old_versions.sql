-- One row a version of an order that a newer one replaces. A version is an order's lines in one file, as of one update.
with lines as not materialized (from ({% include "staging/shop/whole.sql" %}) where order_id is not null),

contested as (
    select order_key from lines group by all having min(age) < max(age) or min(updated_at) < max(updated_at)
),

edges as (
    select age, min(position) as top, max(position) as bottom from ({% include "staging/shop/staged.sql" %}) group by age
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
        bool_or(is_reversed) as is_reversed,
        coalesce(max(order_refund), sum(refund), 0) as refunded,
        coalesce(bool_or(status ilike '%refund%'), false) as says_refunded,
        bool_or(has_excluded_status) as is_excluded,
        bool_or(position = top) as starts_file,
        bool_or(position = bottom) as ends_file
    from lines
    semi join contested using (order_key)
    join edges using (age)
    group by order_key, minute, age, updated_at
),

ranked as (
    select
        *,
        -- Where one file has no time of day, the day alone must do.
        if(bool_or(minute::time = '00:00') over (partition by order_key), hash(order_key), hash(order_key, minute)) as identity,
        row_number() over (
            partition by order_key
            order by updated_at nulls first, is_reversed, says_refunded, refunded, recency, not is_excluded, age, minute
        ) as newness
    from versions
    join files using (age)
),

-- Overlapping exports repeat most orders as they were. Only the others need comparing two by two.
different as (
    select *, count_if(starts_file and ends_file) over (partition by identity) as whole_files
    from ranked
    qualify newness = max(newness) over (partition by identity, checksum)
),

replaced as (
    select old.order_key, old.newness
    from different as old
    join different as new on new.identity = old.identity and new.newness > old.newness
    where
        (old.age <> new.age or old.updated_at is distinct from new.updated_at)
        and (list_has_any(old.contents, new.contents) or not (
            -- Money given back is no version of the purchase.
            old.is_refund <> new.is_refund
            or coalesce(old.status = new.status, true) and old.is_reversed = new.is_reversed and (
                -- Some tables date each line's own update.
                old.age = new.age and coalesce(not list_has_any(old.items, new.items), false)
                -- One export in parts, cut inside the order.
                or coalesce(old.updated_at = new.updated_at, true) and (
                    {% for first, second in (("old", "new"), ("new", "old")) %}
                    {{ first }}.ends_file and {{ second }}.starts_file and (
                        {{ second }}.age - {{ first }}.age between 1 and 1 + old.whole_files
                        or coalesce({{ second }}.part - {{ first }}.part between 1 and 1 + old.whole_files, false)
                    ) {{ "or" if loop.first }}
                    {% endfor %}
                )
            )
        ))
)

select order_key, minute, age, updated_at, lines
from ranked
anti join (select order_key, newness from different except from replaced) using (order_key, newness)
