-- One row a user of one file, with their latest answer. A refusal beats consent on its day, and always if it has none.
with answers as (
    select user_id, {{ "null::date" if is_profile else "day" }} as day, lower(consent) not in ({{ words.CONSENTS | quoted }}) as refuses
    from ({{ rows }})
    where user_id is not null and lower(consent) not in ({{ words.BLANK | quoted }})
)

select
    user_id,
    {{ "true" if is_profile else "false" }} as is_profile,
    max({'day': coalesce(day, if(refuses, date '9999-12-31', date '0001-01-01')), 'refuses': refuses}) as answer
from answers
group by user_id
