"""Features, candidates, metric tables and the champion."""

from features.settings import Settings
from features.settings.flags import INPUT_FLAGS, takes

train_flags = takes(
    Settings,
    *INPUT_FLAGS,
    "scheduler",
    "accept_log",
    "recipe",
    "sampler",
    "folds",
    "seed",
    "limit",
    "sample_customers",
    "promote",
)
