-- One row a subject and an item, category or brand that it touched. No brand counts as one more.
-- Each reads the smallest table that can tell. To a user, two merchants' items are different items, even under one id.
{% if subject.name == "user" and thing == "item_id" %}
select user_id, touched from {{ ref("user_items") }}
{% else %}
select {{ keys }}, {{ thing }}, bit_or(touched) as touched
{% if subject.name == "pair" %}
from {{ ref("pair_history") }}
{% elif subject.name == "user" %}
from {{ ref("history") }}
{% else %}
from {{ ref("user_items" if thing == "item_id" else "merchant_ranges") }}
{% endif %}
group by all
{% endif %}
