-- One row a pair and another merchant that the user bought from, with the share of its buyers who come back.
select cohort.user_id, cohort.merchant_id, merchant_repeat_share as share
from cohort
join interactions as other on other.user_id = cohort.user_id and other.merchant_id != cohort.merchant_id
join summary_merchant_buyers as merchants on merchants.merchant_id = other.merchant_id
where other.in_purchases
