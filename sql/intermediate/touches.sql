-- One row a subject and an item, category or brand that it touched. No brand counts as one more.
select {{ keys }}, {{ thing }}, bit_or(touched) as touched
{% if subject.name == "pair" %}
from {{ ref("pair_history") }}
{% elif thing == "item_id" %}
from {{ ref("user_items") }}
{% elif subject.name == "merchant" %}
from {{ ref("merchant_ranges") }}
{% else %}
from {{ ref("history") }}
{% endif %}
group by all
