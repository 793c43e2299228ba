"""Which rows fit a model, which tune it, and which judge it."""

from dataclasses import dataclass

import numpy as np

from features.errors import InputError

HELD_OUT = 0.2
FEWEST_TEST_POSITIVES = 100
# Of each class, on each side of an inner split by time.
FEWEST_INNER_ROWS = 30


@dataclass(frozen=True)
class Fold:
    """Row numbers. `fit` and `validation` are the inner split of `train`; nothing is learnt from `test`."""

    train: np.ndarray
    fit: np.ndarray
    validation: np.ndarray
    test: np.ndarray


def split_by_group(
    labels: np.ndarray,
    groups: np.ndarray,
    seed: int,
    folds: int | None = None,
    test_size: float = HELD_OUT,
    validation_size: float = HELD_OUT,
) -> list[Fold]:
    """Stratified folds, or one hold-out, that keep each group's rows together. Groups are integers.

    `validation_size` is a share of the training rows.
    """
    place = _stratified_positions(labels, groups, seed)
    tests = [np.floor(place * folds) == fold for fold in range(folds)] if folds else [place < test_size]
    splits = []
    for test in tests:
        train = np.flatnonzero(~test)
        inner = _stratified_positions(labels[train], groups[train], seed + 1) < validation_size
        splits.append(Fold(train, train[~inner], train[inner], np.flatnonzero(test)))
    return splits


def split_by_time(
    cutoffs: np.ndarray, label_ends: np.ndarray, labels: np.ndarray, groups: np.ndarray, seed: int
) -> Fold:
    """Tests on the latest cutoff, and trains on the rows whose labels were all known by then.

    The inner split is made the same way. Where the log is too short for that, it is made by group.
    """

    def latest_and_known(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        latest = cutoffs[rows].max()
        return rows[cutoffs[rows] == latest], rows[label_ends[rows] <= latest]

    test, train = latest_and_known(np.arange(len(labels)))
    if not len(train):
        raise InputError(
            "No cutoff's labels end by the latest cutoff, so nothing is left to train on. Use a longer log."
        )
    validation, fit = latest_and_known(train)
    if min(np.bincount(labels[part], minlength=2).min() for part in (fit, validation)) < FEWEST_INNER_ROWS:
        inner = _stratified_positions(labels[train], groups[train], seed) < HELD_OUT
        fit, validation = train[~inner], train[inner]
    return Fold(train, fit, validation, test)


def require_both_classes(labels: np.ndarray, folds: list[Fold]) -> None:
    """Refuses folds that would leave a model nothing to learn from or to be judged on."""
    tested = np.concatenate([fold.test for fold in folds])
    parts = [tested, *(part for fold in folds for part in (fold.fit, fold.validation))]
    if any(len(np.unique(labels[part])) < 2 for part in parts) or not all(len(fold.test) for fold in folds):
        positives = int(labels.sum())
        raise InputError(
            f"The labels hold {positives:,} positive and {len(labels) - positives:,} negative rows: too few of one "
            "class to fit, validate and test on. Use more labelled rows of both classes."
        )


def _stratified_positions(labels: np.ndarray, groups: np.ndarray, seed: int) -> np.ndarray:
    """A random place in [0, 1) for each row's group, spread evenly among groups with as many positives."""
    _, group = np.unique(groups, return_inverse=True)
    strata = np.minimum(np.bincount(group, weights=labels), 2)
    random = np.random.default_rng(seed)
    place = np.empty(len(strata))
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        place[random.permutation(members)] = (np.arange(len(members)) + 0.5) / len(members)
    return place[group]
