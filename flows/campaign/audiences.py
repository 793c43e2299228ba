"""Every audience, declared once: whom it holds, and who comes first. The columns are those of `score_table`."""

from collections.abc import Collection
from dataclasses import dataclass, field

import polars as pl

from features.settings.campaigns import AudienceName
from flows.campaign.segments import IS_DRIFTING

PROB, DAYS, EVERYONE = pl.col("prob"), pl.col("purchase_days"), pl.repeat(True, pl.len())
PAST_VALUE = pl.coalesce("spend", "purchases")
WORDS: dict[AudienceName, str] = {
    "likely": "the likeliest to buy again",
    "at_risk": "customers at risk, with the most at stake first",
    "valuable": "those who are expected to spend most",
    "due": "those whose next order is expected soon",
    "one_time": "one-time buyers, the likeliest to buy again first",
}


@dataclass(frozen=True)
class Audience:
    # The highest comes first.
    priority: pl.Expr
    holds: pl.Expr = EVERYONE
    # A reason is what sets a pair apart from these, by raising its chance (1) or lowering it (-1).
    peers: pl.Expr = EVERYONE
    direction: int = 1
    # Where the priority is a multiple of `prob`: what each theme adds to its logarithm.
    adds: dict[str, pl.Expr] = field(default_factory=dict)
    # What its list shows beside the usual columns.
    shown: tuple[pl.Expr, ...] = ()


def audience_of(name: AudienceName, columns: Collection[str], horizon_days: int, *, has_rhythm: bool) -> Audience:
    match name:
        case "likely":
            return Audience(PROB)
        case "one_time":
            return Audience(PROB, holds=DAYS == 1, peers=DAYS == 1)
        case "at_risk":
            return _at_risk(has_rhythm=has_rhythm)
        case "valuable":
            return _valuable(has_amounts="expected_spend" in columns)
        case "due":
            return _due(horizon_days)


def _at_risk(*, has_rhythm: bool) -> Audience:
    at_stake = PAST_VALUE * (1 - PROB)
    if not has_rhythm:
        return Audience(at_stake, direction=-1)
    was_good = (DAYS > 1) & (PAST_VALUE.filter(DAYS > 0).median() <= PAST_VALUE)
    # Where few ever come back, a chance under a half can still be a good one.
    is_behind = PROB.le(PROB.filter(was_good).mean())
    return Audience(at_stake, holds=was_good & IS_DRIFTING & is_behind, peers=was_good, direction=-1)


def _valuable(*, has_amounts: bool) -> Audience:
    """Without amounts, a customer is worth their orders."""
    orders, spend = pl.col("expected_orders"), pl.col("expected_spend")
    value, adds = spend if has_amounts else orders, {"frequency": (orders / PROB).log()}
    adds |= {"spend": (spend / orders).log()} if has_amounts else {}
    return Audience(value, holds=DAYS > 0, peers=DAYS > 0, adds=adds, shown=(value.round(2),))


def _due(horizon_days: int) -> Audience:
    """The date is the median of those who do come back, so it means little where that is unlikely."""
    days_left = (pl.col("next_order_date") - pl.col("as_of")).dt.total_days()
    is_due = (PROB > 0.5) & (days_left <= horizon_days / 2)
    return Audience(PROB - days_left, holds=is_due, shown=(pl.col("next_order_date"),))
