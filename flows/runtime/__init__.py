"""What the flows share: steps as Prefect tasks, and where their jobs run."""
