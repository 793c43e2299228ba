"""The nightly batch: stage, check, retrain when due, score, monitor and tidy up."""

from features.settings import Settings
from features.settings.flags import INPUT_FLAGS, takes

nightly_flags = takes(Settings, *INPUT_FLAGS, "scheduler", "accept_log")
