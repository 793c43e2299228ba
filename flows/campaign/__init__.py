"""Whom to contact and why, the control group, and what a list turned out to be worth. No Prefect."""
