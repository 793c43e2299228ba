-- One row a cutoff and a row that the buckets left{{ ", with those of one %s combined" % dimension if regroup }}.
{% from "intermediate/boundary.sql" import at_cutoffs with context %}
select {{ "%s, %s_id, %s" % (grain, dimension, regroup) if regroup else "*" }}
from {{ at_cutoffs(partials) }}
{{ "group by all" if regroup }}
