-- One row a file with rows that were set aside for their action.
-- --max-bad-rows is for stray faults. A new word for a purchase would lose every sale from then on.
select file, count(*) as "rows", min(line) as line
from rejects
where regexp_matches(problem, 'expected (one of the actions|an action)')
group by file
order by file
