-- One row a record of a format-2 activity log, in the columns of format 1. The reader has checked the records.
with pairs as (
    -- Two equal clicks are two events, but a pair's whole history given twice is one history.
    select {{ "distinct" if has_repeats }} user_id, merchant_id, label, activity_log from packed
),

records as (
    select user_id, merchant_id, unnest(string_split(rtrim(activity_log, '#'), '#')) as record from pairs
),

split as (
    select user_id, merchant_id, string_split(record, ':') as fields from records
)

select
    user_id,
    merchant_id,
    fields[1]::bigint as item_id,
    fields[2]::bigint as category_id,
    nullif(fields[3], '')::bigint as brand_id,
    fields[4]::bigint as time_stamp,
    fields[5]::bigint as action
from split
