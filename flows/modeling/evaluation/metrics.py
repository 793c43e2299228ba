"""How good a ranking is, and how sure we can be of that."""

import numpy as np
from scipy.stats import rankdata
from sklearn.metrics import average_precision_score, precision_recall_curve

Z_95 = 1.959964


def measure(
    labels: np.ndarray, prob: np.ndarray, decisions: np.ndarray, users: np.ndarray | None = None
) -> dict[str, float]:
    """Every figure that a table may show, for 0/1 labels, their probabilities and yes/no decisions."""
    tn, fp, fn, tp = np.bincount(2 * labels.astype(int) + decisions.astype(int), minlength=4).tolist()
    auc, low, high = auc_interval(labels, prob, users)
    return {
        "rows": len(labels),
        "positives": tp + fn,
        "accuracy": (tp + tn) / len(labels),
        "precision": tp / max(tp + fp, 1),
        "recall": tp / max(tp + fn, 1),
        "specificity": tn / max(tn + fp, 1),
        "f1": 2 * tp / max(2 * tp + fn + fp, 1),
        "f2": 5 * tp / max(5 * tp + 4 * fn + fp, 1),
        "auc": auc,
        "auc_low": low,
        "auc_high": high,
        "average_precision": float(average_precision_score(labels, prob)),
        "brier": float(np.mean((prob - labels) ** 2)),
        "lift_top10": recall_at(labels, prob, 0.1) / 0.1,
        "true_negatives": tn,
        "false_positives": fp,
        "false_negatives": fn,
        "true_positives": tp,
    }


def auc_interval(labels: np.ndarray, scores: np.ndarray, users: np.ndarray | None = None) -> tuple[float, float, float]:
    """ROC AUC with its 95% interval. `users` has an id for each row; without it, rows count as independent."""
    auc, error = _mean_and_error(labels, _placements(labels, scores), users)
    return auc, max(auc - Z_95 * error, 0.0), min(auc + Z_95 * error, 1.0)


def clearly_better(
    labels: np.ndarray,
    scores: np.ndarray,
    rival: np.ndarray,
    users: np.ndarray | None = None,
    *,
    z: float = Z_95,
    margin: float = 0.0,
) -> bool:
    """Whether `scores` has the higher AUC by over `z` standard errors of the paired difference, and over `margin`."""
    gap, error = auc_gap(labels, scores, rival, users)
    return gap > max(z * error, margin)


def auc_gap(labels: np.ndarray, scores: np.ndarray, rival: np.ndarray, users: np.ndarray | None) -> tuple[float, float]:
    """How much higher the AUC of `scores` is on the same rows, and the standard error of that."""
    return _mean_and_error(labels, _placements(labels, scores) - _placements(labels, rival), users)


def recall_at(labels: np.ndarray, scores: np.ndarray, top: float) -> float:
    """The share of all positives in the `top` share of the list. Tied rows share their positives evenly."""
    _, tie = np.unique(-scores, return_inverse=True)
    rows, hits = np.cumsum(np.bincount(tie)), np.cumsum(np.bincount(tie, weights=labels))
    return float(np.interp(top * len(labels), np.r_[0, rows], np.r_[0, hits]) / hits[-1])


def best_threshold(labels: np.ndarray, prob: np.ndarray) -> float:
    """The threshold at which deciding `prob >= threshold` has the highest F1."""
    precision, recall, thresholds = precision_recall_curve(labels, prob)
    f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
    return float(thresholds[np.argmax(f1[:-1])])


def _placements(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For a positive, the share of negatives below it; for a negative, the share of positives above it."""
    positive, ranks = labels == 1, rankdata(scores)
    placements = np.empty(len(labels))
    placements[positive] = (ranks[positive] - rankdata(scores[positive])) / (~positive).sum()
    placements[~positive] = 1 - (ranks[~positive] - rankdata(scores[~positive])) / positive.sum()
    return placements


def _mean_and_error(labels: np.ndarray, placements: np.ndarray, users: np.ndarray | None) -> tuple[float, float]:
    """By Obuchowski's method for clustered rows, which is DeLong's where each user has one row."""
    user = np.arange(len(labels)) if users is None else np.unique(users, return_inverse=True)[1]
    positive, count = labels == 1, int(user.max()) + 1
    mean, variance, residuals = placements[positive].mean(), 0.0, []
    for side in (positive, ~positive):
        by_user = np.bincount(user[side], placements[side] - mean, count) / side.sum()
        present = np.count_nonzero(np.bincount(user[side]))
        # One user has no spread to measure, so it gets the widest that a share can have.
        variance += np.sum(by_user**2) * present / (present - 1) if present > 1 else 0.25
        residuals.append(by_user)
    variance += 2 * np.sum(residuals[0] * residuals[1]) * count / max(count - 1, 1)
    return float(mean), float(np.sqrt(max(variance, 0.0)))
