"""A shop's job beside L, the time of the same job in `lifetimes`. `benchmarks.speed` runs these groups."""

import os
import shutil
import sys
import time
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.measuring import Cost, measure, middle, module, total
from benchmarks.shop_inputs import NEW_DAY, PLAIN, SHOP_SHAPES, reshape_shop
from benchmarks.shops import write_real_shops
from features.cohorts import training_cohorts
from features.demo import write_demo
from features.engine.workers import Workers
from features.settings import load_settings
from features.staging import stage
from features.table.build import build_table

ROOT = Path(__file__).parents[1]
# In an environment of its own, since its pandas would slow our imports too.
LIFETIMES = ROOT / ".tools/lifetimes/bin/python"
SHAPES_SCALE = 0.2


def shop(bench: Bench) -> None:
    orders = shop_orders(bench, bench.scale)
    theirs, config = lifetimes_job(bench, orders), reshape_shop(orders, PLAIN, bench.work / "shape")
    with bench.serving() as env:
        runs = [{"L, the job in `lifetimes`": measure(theirs)} | _job(bench, config, env) for _ in range(bench.runs)]
    costs = {title: middle([run[title] for run in runs]) for title in runs[0]}
    yardstick = next(iter(costs.values())).seconds
    for title, cost in costs.items():
        bench.show(title, cost, f"{cost.seconds / yardstick:.2f} L")
    shutil.rmtree(config.parent)


def shop_shapes(bench: Bench) -> None:
    """At a fifth of the scale."""
    orders, plain = shop_orders(bench, bench.scale * SHAPES_SCALE), None
    with bench.serving() as env:
        for title, shape in {"The plain export": PLAIN, **SHOP_SHAPES}.items():
            costs = _job(bench, reshape_shop(orders, shape, bench.work / "shape"), env)
            plain = plain or costs
            _show_beside(bench, title, costs, plain)
            shutil.rmtree(bench.work / "shape")


def shop_tenfold(bench: Bench) -> None:
    plain = None
    with bench.serving() as env:
        for title, scale in (("The plain export", bench.scale), ("ten times its size", bench.scale * 10)):
            config = shop_orders(bench, scale).with_name("shop.toml")
            costs = _job(bench, config, env)
            plain = plain or costs
            _show_beside(bench, title, costs, plain)


def cutoffs(bench: Bench) -> None:
    """What one more training cutoff costs, once the roll-ups are there."""
    settings = load_settings(shop_orders(bench, bench.scale).with_name("shop.toml"), out=bench.cold())
    workers = Workers(settings.cache)
    log = stage(settings, workers)
    latest, *_ = cohorts = training_cohorts(settings, log, workers)
    build_table(settings, log, cohorts, "full", workers)
    horizon = timedelta(settings.target.horizon_days)
    for count in (3, 25):
        days = [latest.cutoff - timedelta(30 * back) for back in range(count)]
        started = time.perf_counter()
        build_table(
            settings, log, [replace(latest, cutoff=day, label_until=day + horizon) for day in days], "full", workers
        )
        print(f"| The sample's features at {count} cutoffs | {time.perf_counter() - started:.1f} | | |", flush=True)


def small_jobs(bench: Bench) -> None:
    """With no server set. Each checkout has a Prefect home of its own, whose first start does not count."""
    checkouts = {"this checkout": ROOT} | ({"the release": bench.release.absolute()} if bench.release else {})

    def job(name: str, config: Path, as_of: str) -> Cost:
        env = {key: value for key, value in os.environ.items() if key != "PREFECT_API_URL"}
        env["PREFECT_HOME"] = str(bench.work / f"prefect of {name}")
        flags = ["--config", str(config), "--as-of", as_of, "--out", str(bench.cold())]
        python = str(checkouts[name] / ".venv/bin/python")
        commands = ([python, "-m", f"flows.{flow}", *flags] for flow in ("train", "score"))
        return total(*(measure(command, env, checkouts[name]) for command in commands))

    for log, inputs in list(write_real_shops(bench.work).items())[:1]:
        _, *runs = ({name: job(name, *inputs) for name in checkouts} for _ in range(bench.runs + 1))
        costs = {name: middle([run[name] for run in runs]) for name in checkouts}
        for name, cost in costs.items():
            ratio = f"{cost.seconds / costs['the release'].seconds:.2f}" if bench.release else ""
            bench.show(f"`{log}`: train, then score, by {name}", cost, ratio)


def lifetimes_job(bench: Bench, orders: Path) -> list[str]:
    if not LIFETIMES.exists():
        sys.exit("`lifetimes` is not installed. Run this through `make benchmark`.")
    return [str(LIFETIMES), str(ROOT / "benchmarks/lifetimes_job.py"), str(orders), str(bench.work / "theirs.csv")]


def shop_orders(bench: Bench, scale: float) -> Path:
    if not (folder := bench.work / f"shop-{scale:g}").exists():
        write_demo(folder, scale, is_shop=True)
    return folder / "orders.csv"


def _job(bench: Bench, config: Path, env: dict[str, str]) -> dict[str, Cost]:
    """Train and score from an empty folder and then, if there is a new day, the night that it arrives."""
    flags = ("--config", config, "--out", bench.cold())
    train, score = (measure(module(f"flows.{flow}", *flags), env) for flow in ("train", "score"))
    costs = {"`train`, then `score`": total(train, score), "... of which `train`": train}
    if (new_day := config.with_name(NEW_DAY)).exists():
        os.link(new_day, delivered := config.parent / "orders" / NEW_DAY)
        costs["`nightly` with one new day"] = measure(module("flows.nightly", *flags), env)
        delivered.unlink()
    return costs


def _show_beside(bench: Bench, shape: str, costs: dict[str, Cost], plain: dict[str, Cost]) -> None:
    for title, cost in costs.items():
        if not title.startswith("..."):
            bench.show(f"{shape[0].upper()}{shape[1:]}: {title}", cost, f"{cost.seconds / plain[title].seconds:.1f}")
