-- One row a user and a merchant that they touched.
select * from {{ ref("user_merchants") }}
