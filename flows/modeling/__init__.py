"""Splits, samplers, estimators, calibration, metrics and saved models. No Prefect and no SQL."""
