-- One row a line, with its order's number as tidy text.
{% from "staging/shop/ids.sql" import tidy %}
select
    case
        when list_contains($placeholders, lower(number)) then null
        -- Of rounded numbers, only the time tells the orders apart.
        when contains(number, '+') and regexp_matches(number, $rounded) then number || moment
        else number
    end as order_id
from (select *, {{ tidy("order_id") }} as number from cells)
order by row
