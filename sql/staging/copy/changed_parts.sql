-- One row a part in which the `changes` differ from what was `copied` of their orders.
with replaced as materialized (
    from copied where copied.{{ order }} in (select {{ order }} from changes)
    union all
    from copied where copied.{{ order }} is null
),

before as materialized ({% with source = "replaced" %}{% include "staging/copy/parted.sql" %}{% endwith %})

select distinct {{ part }}
from ((from before except all from changes) union all (from changes except all from before))
