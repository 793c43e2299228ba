"""Time and memory of every feature through every interface: `python -m benchmarks.speed [GROUP]... [--scale X]`.

Each line of the table is printed as soon as it is measured. Run it on an idle machine.
"""

import json
import os
import shutil
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path

import polars as pl

from benchmarks.bench import Bench
from benchmarks.database_speed import database
from benchmarks.inputs import LOG, SHAPES, reshape
from benchmarks.measuring import REAL_DATA, module
from benchmarks.shop_speed import cutoffs, shop, shop_shapes, shop_tenfold, small_jobs
from benchmarks.shops import write_real_shops
from features.demo import write_demo
from flows.intent.demo import draw_visits

NOTEBOOK = """import sys, features
from flows import modeling
table = features.build(sys.argv[1], out=sys.argv[2])
modeling.score(modeling.train(table, recipe="full"), table)"""


def features(bench: Bench) -> None:
    data, scan = ("--data", bench.data), bench.scan
    bench.time("`features check`", module("features", "check", *data), scan)
    bench.time("`features build --recipe classic`", bench.build(*data, "--recipe", "classic"), scan)
    bench.time("`features build --recipe full`", command := bench.build(*data), scan)
    bench.time("... again, on unchanged files", command, scan)


def flows(bench: Bench) -> None:
    scan, flags = bench.scan, ("--data", bench.data, "--out", bench.cold())
    bench.time("`flows.train --sampler smote`", module("flows.train", *flags, "--sampler", "smote"), scan)
    out = bench.cold()
    bench.time("`flows.train`, seven candidates", module("flows.train", *flags), scan)
    [record] = out.glob("runs/*/run.json")
    print(f"| ... of which the report | {json.loads(record.read_text())['seconds']['Write the report']} | | |")
    bench.time("`flows.score` after it", module("flows.score", *flags), scan)
    with bench.serving() as env:
        bench.time("`flows.nightly`, first night", night := module("flows.nightly", *flags), scan, env)
        bench.time("`flows.nightly`, nothing new", night, scan, env)
        day = pl.scan_csv(bench.data / LOG).head(int(200_000 * bench.scale)).with_columns(time_stamp=1113)
        day.sink_csv(new_day := bench.data / "user_log_1113.csv")
        os.utime(new_day, (0, 0))
        bench.time("`flows.nightly`, a new day", night, scan, env)
        new_day.unlink()


def shapes(bench: Bench) -> None:
    bench.time("Full features, the plain file", bench.build("--data", bench.data), bench.scan)
    for title, shape in SHAPES.items():
        flags = reshape(bench.data, shape, folder := bench.work / "shape")
        scan = bench.yardstick("F of the next file", folder / "events.csv") if shape.toml else bench.scan
        bench.time(f"... {title}", bench.build(*flags), scan)
        shutil.rmtree(folder)


def interfaces(bench: Bench) -> None:
    write_demo(data := bench.work / "small", scale=0.05, seed=1)
    bench.time(
        "`repeat-buyers train --help`", [str(Path(sys.executable).with_name("repeat-buyers")), "train", "--help"]
    )
    flags = ("--data", data, "--out", bench.cold())
    bench.time("Train full, own server", train := module("flows.train", *flags, "--recipe", "full"))
    bench.time("Build, train and score in Python", [sys.executable, "-c", NOTEBOOK, str(data), str(bench.cold())])
    with bench.serving() as env:
        out = bench.cold()
        bench.time("Train full, running server", train, env=env)
        bench.time("Score, running server", module("flows.score", *flags), env=env)
        bench.cold()
        for name, more in (("train", ["-p", "recipe=full"]), ("score", [])):
            run = ("deployment", "run", f"{name}/repeat-buyers", "-p", f"data={data}", "-p", f"out={out}", *more)
            bench.time(f"Deployment `{name}`", module("prefect", *run, "--watch", "--watch-interval", 1), env=env)
        for name, (config, as_of) in write_real_shops(bench.work).items():
            shop = ("--config", config, "--as-of", as_of, "--out", bench.cold())
            for flow in ("train", "score"):
                bench.time(f"`{name}`: {flow}, running server", module(f"flows.{flow}", *shop), env=env)


def intent(bench: Bench) -> None:
    real, out = REAL_DATA / "online-shoppers/online_shoppers_intention.csv", ("--out", bench.cold())
    draw_visits(1_000_000).write_csv(million := bench.work / "visits.csv")
    with bench.serving() as env:
        for title, visits in (("the real file", real), ("a million visits", million)):
            if visits.exists():
                bench.time(f"`intent train`, {title}", module("flows.intent", "train", visits, *out), env=env)
                bench.time(f"`intent predict`, {title}", module("flows.intent", "predict", visits, *out))
    bench.time("`intent export`", module("flows.intent", "export", *out))
    bench.time("The executable, a million visits", [str(bench.work / "out/export/network"), str(million)])


def tenfold(bench: Bench) -> None:
    memory = ("--memory", "4GB")
    bench.time("Full features", bench.build("--data", bench.data, *memory), bench.scan)
    large = Bench(bench.work, bench.scale * 10)
    scan, flags = large.scan, ("--data", large.data, *memory)
    large.time("Full features, ten times the size", large.build(*flags), scan)
    (large.work / "out/table.parquet").unlink()
    flags = (*flags, "--out", large.work / "out")
    large.time("`flows.train --recipe full` after it", module("flows.train", *flags, "--recipe", "full"), scan)
    large.time("`flows.score` after it", module("flows.score", *flags), scan)


def main() -> None:
    usual = (shop, cutoffs, shop_shapes, database, small_jobs, features, flows, shapes, interfaces, intent)
    groups = {group.__name__: group for group in (*usual, tenfold, shop_tenfold)}
    parser = ArgumentParser(description=__doc__)
    parser.add_argument(
        "groups", nargs="*", metavar="GROUP", help=f"of {', '.join(groups)} (default: all but the last two)"
    )
    parser.add_argument("--scale", type=float, default=1, help="1 is full size")
    parser.add_argument(
        "--runs", type=int, default=3, help="of `shop`, `database` and `small_jobs`, whose median counts"
    )
    parser.add_argument("--release", type=Path, help="another checkout with its .venv, to time `small_jobs` beside")
    parser.add_argument("--work", type=Path, help="keep the generated logs in this folder, for the next run")
    given = parser.parse_args()
    if unknown := set(given.groups) - set(groups):
        parser.error(f"there is no group {unknown.pop()}")
    print("| What | Seconds | Ratio | Peak GB |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as work:
        bench = Bench((given.work or Path(work)).absolute(), given.scale, given.runs, given.release)
        for name in given.groups or list(groups)[:-2]:
            groups[name](bench)


if __name__ == "__main__":
    main()
