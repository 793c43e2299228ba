"""Judging models honestly: splits, calibration, metrics and drift."""
