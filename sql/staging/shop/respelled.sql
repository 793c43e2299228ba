-- Ids that were stored on another day, as staging spells them now.
{% import "staging/shop/ids.sql" as ids %}
select {{ ids.cased("id", lowercase_users) }} as id
from (select {{ ids.tidy("id") }} as id from stored)
