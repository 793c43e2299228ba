-- One row a user and a cutoff at which the cohort has a pair of theirs.
select distinct snapshot_id, user_id, cutoff from cohort
