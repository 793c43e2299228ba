-- One row a user who has answered. The users file has no dates, so a latest refusal counts there or in the log.
select user_id::varchar as user_id, bool_or(refuses) as refuses
from (select user_id, max(answer).refuses as refuses from found group by user_id, is_profile)
group by all
