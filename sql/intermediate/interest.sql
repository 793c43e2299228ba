-- One row an event of a user, at any merchant, with the brand or category that one of their pairs bought last.
select {{ keys }}, 1 as events, (action = {{ BUY }})::integer as buys
from {{ ref("history") }} semi join {{ ref("leads") }} using ({{ keys }})
