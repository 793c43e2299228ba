-- One row a file that lost events to newer versions of their orders.
select age, count(*) as events, count(*) filter (action = $return) as returns
from ({% include "staging/order_versions.sql" %})
where is_superseded
group by age
