-- One row a user whose latest answer is no. The users file has no dates, so a refusal counts there or in the log.
select distinct user_id
from answers
group by user_id, is_profile
having max(answer).refuses
