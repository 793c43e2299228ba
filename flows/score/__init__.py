"""The champion's forecasts, the lists and their report."""

from features.settings import Settings
from features.settings.flags import INPUT_FLAGS, takes

score_flags = takes(Settings, *INPUT_FLAGS, "scheduler", "accept_log", "pairs")
