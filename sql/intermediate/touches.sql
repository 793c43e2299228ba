-- One row a subject and an item, category or brand that it touched. No brand counts as one more.
{# Each reads the smallest table that can tell. #}
{% set of_merchant = "user_items" if dimension == "item_id" else "merchant_assortment" %}
select {{ keys }}, {{ dimension }}, bit_or(touched) as touched
from {{ ref({"pair": "pair_history", "user": "history", "merchant": of_merchant}[subject.name]) }}
group by all
