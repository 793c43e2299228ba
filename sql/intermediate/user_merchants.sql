-- One row a snapshot and a merchant that the user touched.
{% from "intermediate/boundary.sql" import as_of, spans with context %}
select
    snapshot_id,
    merchant_id,
    count_if(clicks > 0)::integer as click_days,
    count_if(buys > 0)::integer as buy_days,
    bit_or({{ spans() }} * (
        {% for name, code in ACTION_CODES.items() %}
        ({{ name }} > 0)::uinteger * {{ 2 ** (code * SPANS) }}::uinteger{{ " +" if not loop.last }}
        {% endfor %}
    )) as touched
from {{ as_of(ref("visits")) }}
group by all
