"""The training runs of an output folder, and rolling the champion back. No Prefect."""
