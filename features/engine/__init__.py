"""What all other work runs on: the one door to DuckDB, workers, atomic writes and the cache."""
