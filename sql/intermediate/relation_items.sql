-- One row a user and a merchant, with the items clicked and bought there.
select
    user_id,
    merchant_id,
    count_if({{ touched([CLICK]) }})::integer as items_clicked,
    count_if({{ touched([BUY]) }})::integer as items_bought
from {{ ref("user_items") }}
group by all
