"""The six ways to balance the classes of training rows."""

import numpy as np

from features.errors import InputError
from features.settings import Sampler

SMOTE_NEIGHBOURS = 5
# These two invent rows between or around real ones, so they cannot work with blanks.
SYNTHETIC = ("smote", "rose")


def check_sampler(sampler: Sampler, labels: np.ndarray) -> None:
    rarer = int(np.bincount(labels, minlength=2).min())
    if sampler == "smote" and rarer <= SMOTE_NEIGHBOURS:
        raise InputError(
            f"SMOTE needs at least {SMOTE_NEIGHBOURS + 1} training rows of the rarer class, and there are {rarer} "
            "once test and validation rows are held out. Use more labelled rows, or --sampler over."
        )


def resample(sampler: Sampler, rows: np.ndarray, labels: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Balanced rows and labels. The inputs are left as they were."""
    if sampler == "none":
        return rows, labels
    # Imported here, so that a shop's run and every scoring start faster.
    from imblearn.over_sampling import SMOTE, RandomOverSampler
    from imblearn.under_sampling import RandomUnderSampler

    check_sampler(sampler, labels)
    half, rarer = len(labels) // 2, int(np.bincount(labels).argmin())
    steps = {
        "over": [RandomOverSampler(random_state=seed)],
        "under": [RandomUnderSampler(random_state=seed)],
        "both": [
            RandomUnderSampler(sampling_strategy={1 - rarer: len(labels) - half}, random_state=seed),
            RandomOverSampler(sampling_strategy={rarer: half}, random_state=seed),
        ],
        "smote": [SMOTE(k_neighbors=SMOTE_NEIGHBOURS, random_state=seed)],
        "rose": [RandomOverSampler(shrinkage=1.0, random_state=seed)],
    }
    for step in steps[sampler]:
        rows, labels = step.fit_resample(rows, labels)
    return rows, labels
