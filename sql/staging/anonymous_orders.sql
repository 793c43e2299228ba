-- One row: the orders that have no customer.
select count(distinct order_key) as orders from anonymous where action = {{ BUY }}
