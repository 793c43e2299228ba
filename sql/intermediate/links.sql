-- One row a cell of a user-merchant matrix: of all visits, or of purchases alone.
select user_id, merchant_id from user_merchants {{ "where buy_days > 0" if thing == "purchases" }}
