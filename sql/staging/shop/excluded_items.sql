-- One row an item of `exclude_items`.
{% if events.id_type == "text" %}
select id from line_names where not is_user and list_contains($excluded_items, lower(name))
{% else %}
select try_cast(word as bigint) as id from unnest($excluded_items) as words(word) where id::varchar = word
{% endif %}
