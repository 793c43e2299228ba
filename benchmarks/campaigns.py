"""Audiences and verdicts on the league's logs: `python -m benchmarks.campaigns [LOG]...`.

A model is trained once. It then scores up to eight weeks in a row, so that the last horizon ends with the log.
"""

import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from types import SimpleNamespace
from typing import get_args

import numpy as np
import polars as pl

import features
from benchmarks.league import events_of, with_outcomes
from benchmarks.measuring import LEAGUE
from features.cohorts import scoring_cohort
from features.cohorts.labels import payments_between
from features.engine.workers import Workers
from features.schema import PAIR
from features.settings import load_settings
from features.settings.campaigns import AudienceName, Campaign
from features.staging import stage
from features.table.build import build_table
from flows import modeling
from flows.campaign.audiences import Audience, audience_of
from flows.campaign.effects import MEASURES, adjusted, campaign_results, customers_of
from flows.campaign.listings import SCHEMA, followed_up, with_lists
from flows.campaign.selection import LISTED, decide
from flows.modeling.prediction import score_table
from flows.reporting.markdown import markdown
from flows.store.scorings import ListFacts

WEEKS, TOP, CONTROL_SHARE, DRAWS = 8, 300, 0.1, 100
AUDIENCES: tuple[AudienceName, ...] = get_args(AudienceName)


@dataclass(frozen=True)
class Weeks:
    horizon: int
    # Each day's scored pairs, with what they did next.
    scored: dict[date, pl.DataFrame]
    payments: pl.DataFrame

    def audience(self, name: AudienceName) -> Audience:
        return audience_of(name, next(iter(self.scored.values())).columns, self.horizon, has_rhythm=True)

    def listed(self, name: AudienceName, day: date, used: list[str], top: int | None = None) -> pl.DataFrame:
        scored = self.scored[day]
        barred = {"listed_lately": scored["user_id"].is_in(pl.Series(used, dtype=pl.String).implode())}
        return scored.filter(decide(scored, Campaign(top=top), self.audience(name), barred)["decision"] == LISTED)


def score_weeks(path: Path, horizon: int, out: Path) -> Weeks:
    flags = {"events": events_of(path), "target": {"horizon_days": horizon}, "out": out}
    log, events = stage(load_settings(**flags), workers := Workers(out)), pl.read_parquet(path)
    days = [log.last_day - timedelta(horizon + 7 * back) for back in reversed(range(WEEKS))]
    days = [day for day in days if (day - log.first_day).days > 2 * horizon + 14]
    model = modeling.train(features.build(as_of=days[0], **flags), recipe="full").model
    model.save(out / "model")
    scored = {}
    for day in days:
        settings = load_settings(as_of=day, **flags)
        table = build_table(settings, log, [scoring_cohort(settings, log, workers)], "full", workers)
        rows = score_table(out / "model", table, workers).with_columns(as_of=day)
        scored[day] = with_outcomes(rows, events, day, horizon)
    payments = payments_between(log, days[0], log.last_day, workers).cast(dict.fromkeys(PAIR, pl.String))
    return Weeks(horizon, scored, payments)


def audience_figures(weeks: Weeks) -> dict[str, float | None]:
    """What the default tenth did next, beside those with whom each audience is to be compared."""
    everyone = pl.concat(weeks.scored.values())
    lists = {name: pl.concat(weeks.listed(name, day, []) for day in weeks.scored) for name in AUDIENCES}
    good, once = (everyone.filter(weeks.audience(name).peers) for name in ("at_risk", "one_time"))
    soon = (pl.col("label_days").fill_null(weeks.horizon) <= weeks.horizon / 2) & (pl.col("label") == 1)
    value = "label_spend" if everyone["label_spend"].sum() else "label_orders"
    return {
        "all": everyone["label"].mean(),
        "likely": lists["likely"]["label"].mean(),
        "good": good["label"].mean(),
        "at_risk": lists["at_risk"]["label"].mean(),
        "once": once["label"].mean(),
        "one_time": lists["one_time"]["label"].mean(),
        "all soon": everyone.select(soon.mean()).item(),
        "due soon": lists["due"].select(soon.mean()).item(),
        "valuable": lists["valuable"][value].sum() / everyone[value].sum(),
        **{f"{name} a list": len(lists[name]) // len(weeks.scored) for name in ("at_risk", "due")},
    }


def verdict_figures(weeks: Weeks, name: AudienceName, random: np.random.Generator) -> dict[str, object] | None:
    """Weekly lists of new customers, read every night. Nothing was sent, so any groups may be drawn afterwards."""
    listings, first_day, claims = SCHEMA.to_frame(), min(weeks.scored), np.zeros(DRAWS, bool)
    coins = (random.random((DRAWS, WEEKS * TOP)) > CONTROL_SHARE).astype(float)
    for day in pl.date_range(first_day, max(weeks.scored) + timedelta(weeks.horizon), eager=True):
        if day in weeks.scored:
            rows = weeks.listed(name, day, listings["user_id"].to_list(), TOP).with_columns(group=pl.lit("target"))
            facts = {name: ListFacts(audience=name, control_share=CONTROL_SHARE, day=day)}
            record = SimpleNamespace(as_of=day, horizon_days=weeks.horizon, lists=facts)
            listings = with_lists(listings, record, {name: rows})
            payments = weeks.payments.join(listings, on=PAIR, how="semi")
            stated = customers_of(listings)
        listings = followed_up(listings, payments, first_day, day)
        if len(seen := customers_of(listings).filter(pl.col("seen") > 0)):
            reading = adjusted(seen)
            claims |= [(np.abs(effect) > reach).any() for effect, reach in map(reading.effects, coins[:, : len(seen)])]
    if len(stated) < TOP:
        return None

    def with_groups(coin: np.ndarray) -> pl.DataFrame:
        targets = stated["user_id"].filter(coin[: len(stated)] > 0).implode()
        return listings.with_columns(
            group=pl.when(pl.col("user_id").is_in(targets)).then(pl.lit("target")).otherwise(pl.lit("control"))
        )

    def share_found(plant: Callable[[pl.DataFrame], pl.Series]) -> float:
        planted = (_with_orders(one := with_groups(coin), plant(one)) for coin in coins[: DRAWS // 2])
        return float(np.mean([campaign_results(one, day)[name].verdict == "works" for one in planted]))

    outlook = campaign_results(with_groups(coins[0]), day)[name].outlook
    assert outlook
    rise, lift, found = outlook.rise, None if outlook.rise else outlook.lift, None
    if rise and rise < (stayed_away := 1 - seen["returned"].mean()):
        found = share_found(
            lambda one: one["user_id"].is_first_distinct() & pl.Series(random.random(len(one)) < rise / stayed_away)
        )
    elif lift:
        found = share_found(lambda one: pl.Series(random.poisson(lift * one["expected_orders"])))
    narrower = 1 - np.sqrt((reading.residuals**2).mean(axis=0) / seen.select(MEASURES).var().to_numpy()[0].clip(1e-9))
    figures = {"customers": len(stated), "false": claims.mean(), "rise": rise, "lift": lift, "found": found}
    return {"audience": name} | figures | {"narrower": narrower[0], "for orders": narrower[1]}


def _with_orders(listings: pl.DataFrame, orders: pl.Series) -> pl.DataFrame:
    """The targets place these further orders, of their usual size."""
    more = orders.cast(pl.Int32) * (listings["group"] == "target")
    basket = (pl.col("expected_spend") / pl.col("expected_orders")).fill_null(0)
    return listings.with_columns(orders=pl.col("orders") + more, spend=pl.col("spend") + basket * more)


def main(names: list[str]) -> None:
    if not LEAGUE.is_dir():
        print("Skipped: the league is not at ../shared/league.")
        return
    audiences, verdicts, random = [], [], np.random.default_rng(0)
    for log, horizon in dict(pl.read_csv(LEAGUE / "cases.csv").select("log", "horizon").rows()).items():
        if log in names or not names:
            with tempfile.TemporaryDirectory() as out:
                weeks = score_weeks(LEAGUE / f"logs/{log}.parquet", horizon, Path(out))
            audiences.append({"log": log} | audience_figures(weeks))
            verdicts += [{"log": log} | one for name in AUDIENCES if (one := verdict_figures(weeks, name, random))]
    results = pl.DataFrame(verdicts, infer_schema_length=None)
    tables = pl.DataFrame(audiences, infer_schema_length=None), results, results.drop("log", "audience").mean()
    print("\n\n".join(map(markdown, tables)))


if __name__ == "__main__":
    main(sys.argv[1:])
