-- One row an item of the items file, with the numbers of its ids beside their names.
{% import "staging/shop/ids.sql" as ids %}
select
    {% for key in ["item"] + joined %}
    {{ ids.number(key ~ "_id") if events.id_type == "text" else key ~ "_id" }} as {{ key }}_id,
    listed_items.{{ key }}_id as {{ key }}_name,
    {% endfor %}
from listed_items
