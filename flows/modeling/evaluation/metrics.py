"""How good a ranking is, and how sure we can be of that."""

import numpy as np
from scipy.stats import rankdata
from sklearn.metrics import average_precision_score, precision_recall_curve

Z_95 = 1.959964


def measure(labels: np.ndarray, prob: np.ndarray, decisions: np.ndarray) -> dict[str, float]:
    """Every figure that a table may show, for 0/1 labels, their probabilities and yes/no decisions."""
    tn, fp, fn, tp = np.bincount(2 * labels.astype(int) + decisions.astype(int), minlength=4).tolist()
    auc, low, high = auc_interval(labels, prob)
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


def auc_interval(labels: np.ndarray, scores: np.ndarray) -> tuple[float, float, float]:
    """ROC AUC with its 95% interval, by DeLong's method."""
    auc, error = _mean_and_error(*_placements(labels, scores))
    return auc, max(auc - Z_95 * error, 0.0), min(auc + Z_95 * error, 1.0)


def clearly_better(labels: np.ndarray, scores: np.ndarray, rival: np.ndarray, z: float = Z_95) -> bool:
    """Whether `scores` has the higher AUC by more than `z` standard errors of the paired difference."""
    ours, theirs = _placements(labels, scores), _placements(labels, rival)
    gap, error = _mean_and_error(ours[0] - theirs[0], ours[1] - theirs[1])
    return gap > z * error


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


def _placements(labels: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each positive, the share of negatives below it; for each negative, the share of positives above it."""
    positive, ranks = labels == 1, rankdata(scores)
    below = (ranks[positive] - rankdata(scores[positive])) / (~positive).sum()
    above = 1 - (ranks[~positive] - rankdata(scores[~positive])) / positive.sum()
    return below, above


def _mean_and_error(positives: np.ndarray, negatives: np.ndarray) -> tuple[float, float]:
    # One row has no spread to measure, so it gets the widest that a share can have.
    variance = sum(side.var(ddof=1) / len(side) if len(side) > 1 else 0.25 for side in (positives, negatives))
    return float(positives.mean()), float(np.sqrt(variance))
