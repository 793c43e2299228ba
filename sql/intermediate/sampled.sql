{# Whether a user is in the sample. #}
($sample_share = 1 or hash(hash(user_id, $sample_seed::bigint)) < $sample_share * {{ 2.0 ** 64 }})
