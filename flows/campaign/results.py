"""What a night's list turned out to be worth, once its horizon has closed."""

from math import hypot, sqrt

import polars as pl
from scipy.stats import binomtest, norm

from features.cohorts.labels import comparable
from features.schema import PAIR
from flows.modeling.evaluation.metrics import Z_95, auc_interval, recall_at

POWER = 0.8


def realised(scores: pl.DataFrame, campaign: pl.DataFrame, bought: pl.DataFrame) -> dict[str, float]:
    """`bought` holds the pairs that bought within the horizon. A figure that the rows cannot give is left out."""
    labels = comparable(bought).unique().with_columns(label=1)

    def labelled(rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.unique(PAIR, keep="first").join(labels, on=PAIR, how="left")
        return rows.with_columns(pl.col("label").fill_null(0))

    # Someone who was in both groups, under two spellings, tells nothing of either.
    listed = comparable(campaign.select(*PAIR, "group")).filter(pl.col("group").n_unique().over("user_id") == 1)
    return _ranking(labelled(comparable(scores).sort("prob", descending=True))) | _effect(labelled(listed))


def _ranking(pairs: pl.DataFrame) -> dict[str, float]:
    labels, prob = pairs["label"].to_numpy(), pairs["prob"].to_numpy()
    counts = {"pairs": len(labels), "positives": int(labels.sum())}
    if counts["positives"] in (0, len(labels)):
        return {**counts}
    auc, low, high = auc_interval(labels, prob)
    return {**counts, "auc": auc, "auc_low": low, "auc_high": high, "lift_top10": recall_at(labels, prob, 0.1) / 0.1}


def _effect(listed: pl.DataFrame) -> dict[str, float]:
    """Groups are drawn by user, so each user counts once: as a repeater if they bought where they were listed."""
    users = listed.group_by("user_id", "group").agg(pl.col("label").max())
    target, control = (users.filter(group=group)["label"] for group in ("target", "control"))
    figures: dict[str, float] = {"target_users": len(target), "control_users": len(control)}
    for group, labels in (("target", target), ("control", control)):
        if len(labels):
            figures[f"{group}_rate"] = int(labels.sum()) / len(labels)
    if target.is_empty() or control.is_empty():
        return figures

    # Newcombe's interval, which holds for a small control group and for rates near 0 or 1.
    (target_below, target_above), (control_below, control_above) = _wilson(target), _wilson(control)
    effect = figures["target_rate"] - figures["control_rate"]
    pooled = (int(users["label"].sum()) + 1) / (len(users) + 2)
    error = sqrt(pooled * (1 - pooled) * (1 / len(target) + 1 / len(control)))
    return figures | {
        "effect": effect,
        "effect_low": effect - hypot(target_below, control_above),
        "effect_high": effect + hypot(target_above, control_below),
        "smallest_effect": float(Z_95 + norm.ppf(POWER)) * error,
    }


def _wilson(labels: pl.Series) -> tuple[float, float]:
    """How far a rate's 95% interval reaches below and above it."""
    test = binomtest(int(labels.sum()), len(labels))
    low, high = test.proportion_ci(method="wilson")
    return test.statistic - low, high - test.statistic
