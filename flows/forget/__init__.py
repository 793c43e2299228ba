"""Erasing customers from all that an output folder holds. No Prefect."""
