-- One row if a key occurs more than once in `keyed`, as it would after a join that multiplies rows.
with repeated as (
    select {{ keys | join(", ") }}
    from keyed
    group by all
    having count(*) > 1
)

select count(*) as keys
from repeated
having keys > 0
