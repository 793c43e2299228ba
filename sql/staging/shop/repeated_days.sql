-- One row a file and day whose lines without an order number are all in another file too. Of equals, the newest stays.
with lines as not materialized (from ({% include "staging/shop/whole.sql" %}) where order_id is null),

counted as (
    select day, age, content, count(*) as copies
    from lines
    semi join (select day from lines group by day having min(age) < max(age)) using (day)
    group by all
),

days as (
    select day, age, sum(copies)::bigint as lines, sum(hash(content, copies)) as checksum
    from counted
    group by day, age
),

different as (from days qualify age = max(age) over (partition by day, checksum)),

compared as (from counted join different using (day, age)),

contained as (
    select part.day, part.age
    from compared as part
    join compared as whole on whole.day = part.day and whole.content = part.content
    where whole.lines > part.lines and whole.copies >= part.copies
    group by part.day, part.age, part.lines, whole.age
    having sum(part.copies) = part.lines
)

select day, age, lines
from days
anti join (select day, age from different except from contained) using (day, age)
