-- One row a subject and a day with returns.
select {{ keys }}, ago, sum(amount) as amount
from {{ ref("transactions") }}
where action = {{ RETURN }}
group by all
