"""Whom to contact and why, the control group, and whether a campaign works. No Prefect."""
