-- One row a cell of the user-merchant matrix of {{ dimension }}, for a sample of users.
with cells as not materialized (select user_id, merchant_id from interactions where in_{{ dimension }})

-- The hash's high bits: its low ones choose the bucket.
select * from cells where (hash(user_id) >> 32) % (select count(*) // $max_cells + 1 from cells)::ubigint = 0
