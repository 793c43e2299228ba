"""The nightly batch: stage, check, retrain when due, score, monitor and tidy up."""
