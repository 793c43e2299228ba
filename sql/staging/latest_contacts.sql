-- One row a listed user, with the latest value of each contact column in any file.
select
    user_id,
    {% for name in names %}
    max({{ name }}).value as {{ name }},
    {% endfor %}
from contacts
semi join listed using (user_id)
group by user_id
