"""A shop whose orders are in PostgreSQL, which shares the cores. `benchmarks.speed` runs this group."""

import sys
from pathlib import Path

import duckdb
import polars as pl

from benchmarks.bench import Bench
from benchmarks.measuring import measure, middle, module, total
from benchmarks.shop_speed import lifetimes_job, shop_orders
from features.demo.orders import MAPPING
from tests.databases.server import Postgres, running_postgres

FROM_FILE = f'{MAPPING}updated_at = "updated_at"\n'
FROM_QUERY = FROM_FILE.replace('path = "orders.csv"', 'database = "SHOP_URL"\nquery = "select * from lines"')
PUBLISH = '[publish]\ndatabase = "SHOP_URL"\ntable = "scores"\n'
STAGE = """import sys
from features.engine.workers import Workers
from features.settings import load_settings
from features.staging import stage
settings = load_settings(sys.argv[1], out=sys.argv[2])
stage(settings, Workers(settings.cache))"""
ROWS_AT_ONCE = 1_000_000


def database(bench: Bench) -> None:
    orders, folder = shop_orders(bench, bench.scale), bench.work / "database"
    folder.mkdir(exist_ok=True)
    for name, toml in {"file": FROM_FILE, "query": FROM_QUERY, "publish": FROM_QUERY + PUBLISH}.items():
        (folder / f"{name}.toml").write_text(toml)
    with running_postgres() as postgres, bench.serving() as env:
        env["SHOP_URL"] = postgres.url
        later_days = _load(postgres, orders, bench.runs + 1)

        def stage(name: str) -> list[str]:
            return [sys.executable, "-c", STAGE, str(folder / f"{name}.toml"), str(bench.cold())]

        dump = postgres.dump_command("select * from lines", folder / "orders.csv")
        runs = [(total(measure(dump), measure(stage("file"))), measure(stage("query"), env)) for _ in range(bench.runs)]
        by_file, by_query = map(middle, zip(*runs, strict=True))
        bench.show("Dumping the table to CSV, and staging that", by_file, "1")
        bench.show("Staging the query, read in full", by_query, f"{by_query.seconds / by_file.seconds:.2f}")
        (folder / "orders.csv").unlink()

        yardstick = bench.show("L, the job in `lifetimes`", measure(lifetimes_job(bench, orders)), "1 L").seconds
        out = bench.work / "out"
        measure(module("flows.train", "--config", folder / "query.toml", "--out", out), env)
        nights = []
        for day, name in zip(later_days, [*["query"] * bench.runs, "publish"], strict=True):
            postgres.load("new_lines", day)
            postgres("insert into lines select * from new_lines", "drop table new_lines")
            nights.append(measure(module("flows.nightly", "--config", folder / f"{name}.toml", "--out", out), env))
        for title, cost in {
            "`nightly` with one new day": middle(nights[:-1]),
            "... and `[publish]`": nights[-1],
        }.items():
            bench.show(title, cost, f"{cost.seconds / yardstick:.2f} L")
        customer = pl.read_parquet(out / "scores.parquet")["user_id"][0]
        bench.time("`forget`, with those scorings", module("flows.forget", customer, "--out", out), env=env)


def _load(postgres: Postgres, orders: Path, days_left: int) -> list[pl.DataFrame]:
    """Returns the last days, which are yet to be loaded."""
    with duckdb.connect() as db:
        lines = db.read_csv(str(orders)).select("*, ordered_at as updated_at")
        first = lines.aggregate(f"max(ordered_at)::date - {days_left - 1}").fetchall()[0][0]
        for batch in lines.filter(f"ordered_at < '{first}'").to_arrow_reader(ROWS_AT_ONCE):
            postgres.load("lines", pl.DataFrame(batch))
        later = lines.filter(f"ordered_at >= '{first}'").pl().sort("ordered_at")
    postgres(
        "alter table lines alter unit_price type numeric(10, 2)",
        'create index on lines ("order")',
        "create index on lines (updated_at)",
        "vacuum analyze lines",
    )
    return [day for _, day in later.group_by(pl.col("ordered_at").dt.date(), maintain_order=True)]
