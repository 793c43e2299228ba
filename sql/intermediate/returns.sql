-- One row a subject and a day with returns.
{% from "intermediate/boundary.sql" import as_of with context %}
select {{ grain }}, ago, sum(amount) as amount
from {{ as_of("(from events where action = %d)" % RETURN, members, keys) }}
group by all
