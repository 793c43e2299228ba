"""Planning, building and exporting the feature table."""
