-- One row an event of a user, at any merchant, with the brand or category that one of their pairs bought last.
-- A brand's clicks are mostly the pair's own, which other features count, so only its purchases are read.
select {{ keys }}, 1 as events, (action = {{ BUY }})::integer as buys
from {{ ref("purchases" if subject.name == "user_brand" else "history") }} semi join {{ ref("last_item_bought") }} using ({{ keys }})
