-- One row a customer and each other id that one of their rows gives.
select distinct user_id::varchar as user_id, alias
from (select user_id, unnest([{{ names | join(", ") }}]) as alias from ({{ rows }}))
where alias is not null and user_id is not null
