-- One row a distinct cell, with the id that it stands for.
{% import "staging/shop/ids.sql" as ids %}
{% set name = "user_id" if is_user else "item_id" %}
select
    code,
    {{ is_user }} as is_user,
    {{ ids.number(name) if is_text else name }} as id,
    {{ name if is_text else "null::varchar" }} as name,
    {{ "lowercased" if is_user else "false as lowercased" }}
from ({{ rows }})
