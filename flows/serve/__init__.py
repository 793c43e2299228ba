"""The deployments, their schedule and, where there is none, a Prefect server."""
