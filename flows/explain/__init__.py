"""Why one customer is on a list, or not. It only reads the live scoring: no Prefect, and no model library."""
