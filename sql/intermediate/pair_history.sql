-- One row an event between the user and the merchant of a pair in the cohort.
select * from {{ ref("history") }} semi join cohort using (snapshot_id, merchant_id)
