-- One row a subject and purchase day, however many lines or orders that day had. `gap` is the days since the one before.
select {{ keys }}, ago, count(*) as lines, sum(quantity) as quantity, sum(amount) as amount,
    lead(ago) over (partition by {{ keys }} order by ago) - ago as gap
from {{ ref("purchases") }} {{ only_cohort }}
group by {{ keys }}, ago
