-- One row an event of a user, at any merchant, with the brand or category that one of their pairs bought last.
-- A brand's clicks are mostly the pair's own, which other features count, so only its purchases are read.
{% from "intermediate/boundary.sql" import as_of with context %}
{% if "browsing" in has and subject.name == "user_category" %}
select {{ grain }}, 1 as events, (action = {{ BUY }})::integer as buys
from {{ ref("history") }} semi join {{ ref("last_item_bought") }} using ({{ grain }})
{% else %}
{% set bought = "(select distinct snapshot_id, cutoff, %s from %s)" % (keys, ref("last_item_bought")) %}
select {{ grain }}, 1 as events, 1 as buys
from {{ as_of(lines_of(*subject.kinds), bought, keys) }}
{% endif %}
