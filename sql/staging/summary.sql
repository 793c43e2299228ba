-- One row: what one bucket holds. A user is in one bucket only, so the buckets' figures add up.
select
    count(distinct user_id) as users,
    count(*) - (select count(*) from (select distinct columns(lambda name: name <> 'lowercased') from events)) as duplicates,
    {{ "coalesce(sum(amount) filter (action = $buy), 0) as bought," if "amount" in may_be_blank }}
    {% for column in may_be_blank %}
    count(*) - count({{ column }}) as {{ column }},
    {% endfor %}
from events
