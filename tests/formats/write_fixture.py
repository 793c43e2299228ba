"""Stores what a release writes for generated input: `python -m tests.formats.write_fixture PROGRAM FOLDER ARCHIVE`.

PROGRAM is that release's `repeat-buyers`. FOLDER is an empty place to work in, whose path the records will hold.
"""

import gzip
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import polars as pl

from features.demo import write_demo
from flows.intent.demo import draw_visits
from tests.logs import random_orders

SHOP = """[events]
path = "orders"
user = "customer"
time = "day"
order = "number"
item = "sku"
category = "kind"
quantity = "quantity"
amount = "amount"
[target]
horizon_days = 7
[campaign]
share = 0.5
control_share = 0.3
[nightly]
settle_seconds = 0
retrain_days = 6
"""


def write_tmall(folder, run):
    """A run of each recipe, each with a scoring. The full recipe's is the champion."""
    write_demo(folder / "data", scale=0.001)
    log = folder / "data/user_log_format1.csv"
    log.with_suffix(".csv.gz").write_bytes(gzip.compress(log.read_bytes(), mtime=0))
    log.unlink()
    for candidate in (("--sampler", "over"), ("--recipe", "full")):
        run("train", "--data", "data", "--out", "out", "--folds", "2", "--promote", *candidate)
        run("score", "--data", "data", "--out", "out")


def write_shop(folder, run):
    """Four nights, with a retraining and a realised result. The days still to come are in later/."""
    orders, random = random_orders(customers=300, days=100).with_row_index("number"), np.random.default_rng(0)
    sign = pl.Series(np.where(random.random(len(orders)) < 0.05, -1, 1))
    sku = pl.Series(random.integers(30, size=len(orders)))
    orders = orders.drop("name").with_columns(
        pl.col("quantity", "amount") * sign, customer=pl.format("C{}@Example.com", "customer"), sku=sku, kind=sku % 4
    )
    days = orders["day"].unique().sort()[-17:]
    (folder / "shop.toml").write_text(SHOP)
    for name in ("orders", "later"):
        (folder / name).mkdir()
    for number, day in enumerate(days):
        rows = orders.filter(pl.col("day") == day if number else pl.col("day") <= day)
        rows.write_csv(folder / ("orders" if number <= 8 else "later") / f"{day}.csv")
        if number in (0, 2, 7, 8):
            run("nightly", "--config", "shop.toml", "--out", "out")


def write_intent(folder, run):
    """All five models, and what each predicts for new.csv."""
    draw_visits(1_200).write_csv(folder / "visits.csv")
    draw_visits(100, seed=1).drop("Revenue").write_csv(folder / "new.csv")
    run("intent", "train", "visits.csv", "--test-size", "0.25", "--out", "out")
    for model in ("xgboost", "network", "logistic", "bayes", "knn"):
        run("intent", "predict", "new.csv", "--model", model, "--to", f"{model}.csv", "--out", "out")
    (folder / "visits.csv").unlink()


def main(program, folder, archive):
    def anonymous(member):
        return member.replace(uid=0, gid=0, uname="", gname="", deep=False)

    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    with tarfile.open(archive, "w:xz") as tar:
        for name, write in (("tmall", write_tmall), ("shop", write_shop), ("intent", write_intent)):
            (place := folder / name).mkdir(parents=True)
            write(place, lambda *words, cwd=place: subprocess.run([program, *words], cwd=cwd, env=env, check=True))
            shutil.rmtree(place / "out/cache", ignore_errors=True)
            tar.add(place, name, filter=anonymous)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
