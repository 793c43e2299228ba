"""Held-out accuracy on the real data, with default settings: `python -m benchmarks.accuracy [GROUP]...`."""

import sys
import tempfile
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.special import logit

import features
from benchmarks.family_costs import family_costs
from benchmarks.measuring import REAL_DATA
from benchmarks.shops import write_real_shops
from features.catalog import FEATURES
from features.catalog.encoded import ENCODED
from flows import modeling
from flows.modeling.evaluation.calibration import calibrate
from flows.modeling.evaluation.trials import Trial
from flows.reporting.markdown import markdown

SLICES = ("tmall-sale-day", "tmall-pair-histories")
Rows = Iterator[dict[str, Any]]


def figures(*trials: Trial) -> dict[str, float]:
    """Their means, over several seeds' trials."""

    def of(trial: Trial) -> dict[str, float]:
        labels, prob = (trial.predictions[name].to_numpy() for name in ("label", "prob"))
        slope = calibrate(labels, logit(prob), slope_prior_sd=np.inf).slope
        aucs = {name: getattr(trial.held_out, name) for name in ("auc", "auc_low", "auc_high")}
        return aucs | {"mean prob / base rate": prob.mean() / labels.mean(), "slope": slope}

    return pl.DataFrame(map(of, trials)).mean().row(0, named=True)


def tmall(work: Path) -> Rows:
    for name in SLICES:
        table = features.build(REAL_DATA / name, out=work).drop_nulls("label")
        seeds = [modeling.train(table, recipe="full", folds=5, seed=seed).chosen for seed in range(3)]
        yield {"data": name, "model": "full, seeds 0-2"} | figures(*seeds)
        shuffled = table.with_columns(pl.col("label").shuffle(seed=0))
        yield {"data": name, "model": "full, shuffled labels"} | figures(
            modeling.train(shuffled, recipe="full", folds=5).chosen
        )
        for trial in modeling.train(table, sampler=["none", "smote"], folds=5).trials:
            yield {"data": name, "model": trial.name} | figures(trial)


def shops(work: Path) -> Rows:
    for name, (config, day) in write_real_shops(work).items():
        step = timedelta(49 if name == "online-retail" else 17)
        for cohort, back in (("all", 0), ("all", 1), ("all", 2), ("new", 0)):
            as_of = date.fromisoformat(day) - back * step
            table = features.build(config=config, out=work, as_of=as_of, target={"cohort": cohort})
            training = modeling.train(table, recipe="full")
            sizes = {size: training.chosen.held_out.model_dump()[size] for size in ("rows", "positives")}
            rules = {rule.recipe: rule.held_out.auc for rule in training.rules}
            yield {"data": name, "cohort": cohort, "as of": as_of} | sizes | figures(training.chosen) | rules


def families(work: Path) -> Rows:
    """What the AUC loses without each family (5 folds, seed 0), and what building it costs on a generated log."""
    tables = {name: features.build(REAL_DATA / name, out=work).drop_nulls("label") for name in SLICES}
    members: dict[str, list[str]] = {}
    for name in tables[SLICES[0]].columns:
        if name in FEATURES and not FEATURES[name].is_intermediate:
            members.setdefault(FEATURES[name].family, []).append(name)
    costs = family_costs(work, members)

    def auc(table: pl.DataFrame) -> float:
        return modeling.train(table, recipe="full", folds=5).chosen.held_out.auc

    whole = {name: auc(table) for name, table in tables.items()}
    for family, names in (members | {"target encoding": list(ENCODED)}).items():
        # Made constant and not dropped, since some of these columns are keys too.
        gains = {name: whole[name] - auc(_without(table, names)) for name, table in tables.items()}
        yield {"family": family, "features": len(names)} | gains | {"share of the build": costs.get(family)}


def _without(table: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    return table.with_columns(pl.col(names).first())


def main() -> None:
    if not REAL_DATA.is_dir():
        print("Skipped: the real data is not at ../shared/data.")
        return
    groups = {group.__name__: group for group in (tmall, shops, families)}
    with tempfile.TemporaryDirectory() as work:
        for name in sys.argv[1:] or groups:
            print(markdown(pl.DataFrame(groups[name](Path(work))), decimals=4), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
