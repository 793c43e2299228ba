"""What a night's list turned out to be worth, once its horizon has closed."""

from bisect import bisect_left
from math import hypot, sqrt

import numpy as np
import polars as pl
from scipy.optimize import brentq
from scipy.stats import binom

from features.cohorts.labels import comparable
from features.schema import PAIR
from flows.modeling.evaluation.metrics import Z_95, auc_interval, recall_at
from flows.modeling.forecasts.targets import TARGETS

POWER = 0.8
# A tiny control group says little of its own rate, so this many users at the rate of both groups are added to it.
PRIOR_USERS = 20


def realised(scores: pl.DataFrame, campaign: pl.DataFrame | None, bought: pl.DataFrame) -> dict[str, float]:
    """`bought` holds the pairs that bought within the horizon. A figure that the rows cannot give is left out."""
    labels = comparable(bought).unique().with_columns(label=1)

    def labelled(rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.unique(PAIR, keep="first").join(labels, on=PAIR, how="left")
        return rows.with_columns(pl.col("label").fill_null(0))

    figures = _ranking(labelled(comparable(scores).sort("prob", descending=True)))
    if campaign is None:
        return figures
    # Someone who was in both groups, under two spellings, tells nothing of either.
    listed = comparable(campaign.select(*PAIR, "group")).filter(pl.col("group").n_unique().over("user_id") == 1)
    return figures | _effect(labelled(listed))


def realised_totals(customers: pl.DataFrame, bought: pl.DataFrame) -> dict[str, float]:
    """What the scored pairs that had bought really added up to. `bought` also has their labels."""
    buyers = comparable(customers.filter(pl.col("purchase_days") > 0))
    theirs = comparable(bought).join(buyers, on=PAIR, how="semi").with_columns(label=1)
    return theirs.select(target.label.sum().round(2).alias(target.total) for target in TARGETS if target.total).row(
        0, named=True
    )


def _ranking(pairs: pl.DataFrame) -> dict[str, float]:
    labels, prob = pairs["label"].to_numpy(), pairs["prob"].to_numpy()
    counts = {"pairs": len(labels), "positives": int(labels.sum())}
    if counts["positives"] in (0, len(labels)):
        return {**counts}
    auc, low, high = auc_interval(labels, prob, pairs["user_id"].rank("dense").to_numpy())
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

    target_hits, control_hits = int(target.sum()), int(control.sum())
    effect, low, high = effect_interval(target_hits, len(target), control_hits, len(control))
    figures |= {"effect": effect, "effect_low": low, "effect_high": high}
    pooled = (target_hits + control_hits + 0.5) / (len(users) + 1)
    base_rate = (control_hits + PRIOR_USERS * pooled) / (len(control) + PRIOR_USERS)
    if rise := smallest_effect(base_rate, len(target), len(control)):
        figures["smallest_effect"] = rise
    return figures


def effect_interval(target_hits: int, targets: int, control_hits: int, controls: int) -> tuple[float, float, float]:
    """The gap in rates with Newcombe's 95% interval, which holds for a small group and for rates near 0 or 1."""
    target_below, target_above = _wilson(target_hits, targets)
    control_below, control_above = _wilson(control_hits, controls)
    effect = target_hits / targets - control_hits / controls
    return effect, effect - hypot(target_below, control_above), effect + hypot(target_above, control_below)


def smallest_effect(base_rate: float, targets: int, controls: int) -> float | None:
    """The least true rise over `base_rate` at which `effect_interval` lies above 0 four times in five, if any."""

    def hits_needed(control_hits: int) -> int:
        return bisect_left(
            range(targets + 1), True, key=lambda hits: effect_interval(hits, targets, control_hits, controls)[1] > 0
        )

    # Binomial chances, since the normal approximation fails just where a control group is small.
    fewest, most = binom.interval(1 - 1e-6, controls, base_rate)
    control_hits = np.arange(int(fewest), int(most) + 1)
    chances = binom.pmf(control_hits, controls, base_rate)
    needed = np.array([hits_needed(hits) for hits in control_hits.tolist()])

    def spare_power(target_rate: float) -> float:
        return float(chances @ binom.sf(needed - 1, targets, target_rate)) - POWER

    return float(brentq(spare_power, base_rate, 1)) - base_rate if spare_power(1) > 0 else None


def _wilson(hits: int, users: int) -> tuple[float, float]:
    """How far a rate's 95% interval reaches below and above it."""
    rate, widened = hits / users, users + Z_95**2
    centre, half = (hits + Z_95**2 / 2) / widened, Z_95 * sqrt(hits * (1 - rate) + Z_95**2 / 4) / widened
    return rate - centre + half, centre + half - rate
