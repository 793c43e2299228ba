-- One row a user of one file, with their latest answer. On one day, a refusal beats consent.
select
    user_id,
    {{ "true" if is_profile else "false" }} as is_profile,
    max({
        'day': coalesce({{ "null" if is_profile else "day" }}, date '0001-01-01'),
        'refuses': lower(consent) not in ({{ words.CONSENTS | quoted }})
    }) as answer
from ({{ rows }})
where user_id is not null and lower(consent) not in ({{ words.BLANK | quoted }})
group by user_id
