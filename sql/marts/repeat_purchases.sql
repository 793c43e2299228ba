-- One row a pair that bought after $cutoff, up to and including $label_until.
select distinct user_id, merchant_id
from events
where action = {{ BUY }} and day > $cutoff and day <= $label_until
