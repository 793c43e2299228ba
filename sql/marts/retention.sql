-- One row a period of first purchases and a period from it on, with the customers who bought in both.
-- A user is in one bucket only, so the buckets' counts add up.
with periods as (
    select day, date_diff($period, date_trunc($period, day), $last_start::date)::integer as ago
    from (select unnest(generate_series($first_day::date, $last_day::date, interval 1 day))::date as day)
),

customers as (
    -- A bit for each period with a purchase. Those before the table's first share one.
    select max(ago) as first_ago, bit_or(1 << least(ago, $periods)) as bought_in
    from {{ days }} join periods using (day)
    group by user_id
),

patterns as (
    select first_ago, bought_in, count(*) as customers from customers where first_ago < $periods group by all
)

select first_ago, first_ago - ago as periods_later, sum(customers * (bought_in >> ago & 1))::bigint as customers
from patterns, (select unnest(range($periods)) as ago)
where ago <= first_ago
group by all
