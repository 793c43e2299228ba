-- How many rows of a format-2 file repeat an earlier one exactly.
select count(*) - count(distinct hash(user_id, merchant_id, label, activity_log)) as repeats
from packed
