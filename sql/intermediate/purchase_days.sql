-- One row a subject and purchase day, however many lines or orders that day had. `gap` is the days since the one before.
{% from "intermediate/boundary.sql" import as_of with context %}
from {{ as_of(days_of(*subject.kinds), members, keys) }}
