"""What an output folder keeps: runs, models, the champion, scorings and nights, as typed records. No Prefect."""
