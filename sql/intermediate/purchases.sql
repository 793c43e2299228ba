-- One row a purchase.
select * from {{ ref("transactions") }} where action = {{ BUY }}
