-- One row a cutoff. `label_until` is NULL while its horizon is in the future.
select unnest($cutoffs::date[]) as cutoff, unnest($label_ends::date[]) as label_until
