-- One row a number that stands for two ids.
select list(name order by name) as names
from all_names
semi join (select bucket, id from all_names group by all having count(*) > 1) using (bucket, id)
group by bucket, id
