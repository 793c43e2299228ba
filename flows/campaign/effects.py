"""Whether each campaign works: all its lists pooled, with each customer counted once, from their first listing."""

from dataclasses import asdict, dataclass
from datetime import date
from math import ceil
from typing import Literal

import numpy as np
import polars as pl

from flows.campaign.listings import FORECASTS, forecasts_over
from flows.campaign.sequential import Adjusted, smallest_lift, smallest_rise

MEASURES = ("returned", "orders", "spend")
Verdict = Literal["too early", "none shown", "works", "harms", "mixed"]
TABLE = pl.Schema(
    dict.fromkeys(("campaign", "verdict", "measure"), pl.String())
    | dict.fromkeys(("target_users", "control_users"), pl.Int64())
    | dict.fromkeys(("share_seen", "target_mean", "control_mean", "effect", "effect_low", "effect_high"), pl.Float64())
)
PROJECTED_WEEKS = 13


@dataclass(frozen=True)
class Effect:
    """For each customer, over as much of their horizon as has passed."""

    measure: str
    # Those who have had a day to buy.
    target_users: int
    control_users: int
    target_mean: float
    control_mean: float
    effect: float
    effect_low: float
    effect_high: float


@dataclass(frozen=True)
class Outlook:
    """What could show after so many more weeks, if anything."""

    # In the share who come back.
    rise: float | None
    # In orders, as a share of them. It serves where nearly all come back anyway.
    lift: float | None
    weeks: int


@dataclass(frozen=True)
class Result:
    campaign: str
    target_users: int
    control_users: int
    # Those who are left out, since another campaign had them just before.
    taken_users: int
    # Of the horizons that have begun.
    share_seen: float
    # Of the counted customers, those whom another campaign also listed during their horizon.
    share_shared: float
    effects: list[Effect]
    # With the customers so far, and with PROJECTED_WEEKS more of new ones at the pace so far.
    outlook: Outlook | None
    projected: Outlook | None

    @property
    def verdict(self) -> Verdict:
        rises, falls = (any(e.effect_low > 0 for e in self.effects), any(e.effect_high < 0 for e in self.effects))
        if rises or falls:
            return "mixed" if rises and falls else "works" if rises else "harms"
        return "none shown" if self.effects else "too early"


def campaign_results(listings: pl.DataFrame, as_of: date) -> dict[str, Result]:
    by_campaign = listings.partition_by("campaign", as_dict=True)
    return {name: _result(name, customers_of(rows), as_of) for (name,), rows in by_campaign.items()}


def results_table(results: dict[str, Result]) -> pl.DataFrame:
    rows = [
        vars(result) | {"verdict": result.verdict} | effect
        for result in results.values()
        for effect in map(asdict, result.effects)
    ]
    return pl.DataFrame(rows, TABLE)


def customers_of(listings: pl.DataFrame) -> pl.DataFrame:
    """One row for each user of one campaign. Groups are drawn by user, so their merchants are taken together."""
    same = pl.first("group", "as_of", "control_share", "horizon_days", "days_seen", "was_taken", "shared_with")
    sums = pl.sum("expected_orders", "expected_spend", "orders", "spend")
    chance = 1 - (1 - pl.col("prob")).log().sum().exp()
    users = listings.group_by("user_id", maintain_order=True).agg(same, sums, prob=chance)
    users = users.with_columns(is_shared=pl.col("shared_with").is_not_null())
    return users.with_columns(returned=pl.col("orders") > 0, seen=pl.col("days_seen") / pl.col("horizon_days"))


def adjusted(customers: pl.DataFrame) -> Adjusted:
    """The control's share is a covariate too, so that a change in it is not taken for an effect."""
    covariates = customers.with_columns(forecasts_over(pl.col("seen"))).select("seen", "control_share", *FORECASTS)
    return Adjusted.of(customers.select(MEASURES).cast(pl.Float64).to_numpy(), covariates.to_numpy())


def _result(name: str, customers: pl.DataFrame, as_of: date) -> Result:
    # Another campaign contacted only the targets among them, and so changed which of them this one lists.
    counted = customers.filter(~pl.col("was_taken"))
    compared = counted.filter(pl.col("control_share") > 0)
    counted = compared if len(compared) else counted
    targets, controls = (int((counted["group"] == group).sum()) for group in ("target", "control"))
    seen, shared = counted.filter(pl.col("seen") > 0).select(pl.mean("seen", "is_shared")).fill_null(0).row(0)
    outlook, projected = _outlooks(counted, targets, controls, as_of) if targets and controls else (None, None)
    effects = _effects(compared.filter(pl.col("seen") > 0))
    return Result(name, targets, controls, int(customers["was_taken"].sum()), seen, shared, effects, outlook, projected)


def _effects(customers: pl.DataFrame) -> list[Effect]:
    if customers["group"].n_unique() < 2:
        return []
    effects, reaches = adjusted(customers).effects((customers["group"] == "target").cast(pl.Float64).to_numpy())
    groups = [customers.filter(group=one).select(MEASURES) for one in ("target", "control")]
    (targets, controls), (target, control) = map(len, groups), (one.mean().row(0) for one in groups)
    found = []
    for at, (measure, effect, reach) in enumerate(zip(MEASURES, effects.tolist(), reaches.tolist(), strict=True)):
        bound = 1 if measure == "returned" else np.inf
        if reach < bound:
            interval = max(effect - reach, -bound), min(effect + reach, bound)
            found.append(Effect(measure, targets, controls, target[at], control[at], effect, *interval))
    return found


def _outlooks(customers: pl.DataFrame, targets: int, controls: int, as_of: date) -> tuple[Outlook, Outlook | None]:
    def outlook(growth: float, days: int) -> Outlook:
        prob, orders = (customers[name].to_numpy() for name in ("prob", "expected_orders"))
        sizes = (growth * targets, growth * controls)
        return Outlook(smallest_rise(prob, *sizes), smallest_lift(orders, *sizes), ceil(days / 7))

    now = outlook(1, customers.select((pl.col("horizon_days") - pl.col("days_seen")).max()).item())
    # The first list is all new, so only the later ones show the pace.
    first_day = customers.select(pl.min("as_of")).item()
    if not (later := int((customers["as_of"] > first_day).sum())):
        return now, None
    growth = 1 + later / max((as_of - first_day).days, 1) * 7 * PROJECTED_WEEKS / len(customers)
    return now, outlook(growth, 7 * PROJECTED_WEEKS + customers["horizon_days"][-1])
