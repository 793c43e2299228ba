-- One row a purchase.
select *{{ "" if has_money else ", null::double as quantity, null::double as amount" }}
from {{ ref("history") }}
where action = {{ BUY }}
