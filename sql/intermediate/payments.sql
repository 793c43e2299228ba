-- One row a pair and day of purchases, and one with a negative amount for each line of a return.
select user_id, merchant_id, day, amount, true as is_purchase from {{ days }}
union all
select user_id, merchant_id, day, -amount, false from events where action = {{ RETURN }}
