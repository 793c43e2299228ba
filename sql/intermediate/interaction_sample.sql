-- One row a cell of the user-merchant matrix of {{ dimension }} at $cutoff, for a sample of users.
{% from "staging/names.sql" import name_of with context %}
with cells as not materialized (from interactions where {{ dimension }}_since <= $cutoff)

select {{ name_of("user") }} as user_name, {{ name_of("merchant") }} as merchant_name, merchant_id
from cells
where draw % (select count(*) // $max_cells + 1 from cells) = 0
