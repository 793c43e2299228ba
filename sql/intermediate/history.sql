-- One row an event and a snapshot that sees it.
{% from "intermediate/boundary.sql" import as_of, spans with context %}
select
    snapshot_id, merchant_id, {{ "item_id, " if not is_classic }}category_id, brand_id, action,
    {{ "touched" if is_one_snapshot else "%s << action * %d as touched" % (spans(), SPANS) }}
from {{ as_of(ref("seen")) }}
