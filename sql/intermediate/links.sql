-- One row a cell of a user-merchant matrix: of all visits, or of purchases alone.
select user_id, merchant_id from buyer_links {{ "where has_bought" if thing == "purchases" }}
