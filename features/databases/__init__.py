"""A user's PostgreSQL or SQLite, through ADBC: reading a query, and replacing the rows of our own tables."""
