"""What training on a sample costs in AUC: `python -m benchmarks.sampling [SCALE]`.

Each model learns from the log up to one horizon before its end, and is judged on every pair over that last horizon.
"""

import sys
import tempfile
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

import polars as pl
from sklearn.metrics import roc_auc_score

from benchmarks.league import events_of
from benchmarks.measuring import LEAGUE
from features.cohorts import training_cohorts
from features.demo import write_demo
from features.engine.workers import Workers
from features.settings import Settings, load_settings
from features.staging import stage
from features.table.build import build_table
from flows import modeling

# Real logs with many customers. The default would take most or all of each, so half is taken.
HORIZONS = {"tafeng": 30, "cdnow": 90, "donations": 90}


def compare(name: str, settings: Settings, *, is_forced: bool = False) -> str:
    workers = Workers(settings.cache)
    log = stage(settings, workers)
    latest = training_cohorts(settings, log, workers, of_everyone=True)[0]
    tested = build_table(settings, log, [latest], "full", workers).scan().collect()
    earlier = settings.model_copy(update={"as_of": log.last_day - timedelta(settings.target.horizon_days)})

    def auc(seed: int, customers: int | None = None, *, of_everyone: bool = False) -> tuple[float, int]:
        chosen = earlier.model_copy(update={"seed": seed, "sample_customers": customers})
        cohorts = training_cohorts(chosen, log, workers, of_everyone=of_everyone)
        table = build_table(chosen, log, cohorts, "full", workers).scan().collect()
        prob = modeling.score(modeling.train(table, recipe="full", seed=seed), tested)["prob"]
        return roc_auc_score(tested["label"], prob), table.filter(cutoff=cohorts[0].cutoff)["user_id"].n_unique()

    whole, everyone = auc(0, of_everyone=True)
    sampled = pl.DataFrame([auc(seed, everyone // 2 if is_forced else None) for seed in range(3)], orient="row").mean()
    mean, customers = sampled.row(0)
    return f"| {name} | {everyone:,} | {whole:.4f} | {customers:,.0f} | {mean:.4f} | {whole - mean:.4f} |"


def real_logs(work: Path) -> Iterator[tuple[str, Settings]]:
    for name, horizon in HORIZONS.items() if LEAGUE.is_dir() else ():
        events = events_of(LEAGUE / f"logs/{name}.parquet")
        yield name, load_settings(events=events, target={"horizon_days": horizon}, out=work / name)


def main(scale: float = 1) -> None:
    print("| Log | Customers | AUC | Sampled | AUC, mean of 3 seeds | Cost |\n|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        for name, settings in real_logs(work):
            print(compare(f"`{name}`", settings, is_forced=True), flush=True)
        if scale:
            write_demo(work / "shop", scale, is_shop=True)
            print(compare("the generated shop", load_settings(work / "shop/shop.toml", out=work / "out")))


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
