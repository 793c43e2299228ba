-- One row a subject and a day with returns, up to and including the cutoff.
select {{ keys }}, ($cutoff - day)::integer as ago, sum(amount) as amount
from events
where day <= $cutoff and action = {{ RETURN }}
group by all
