"""A shop whose log arrives as daily files."""

import io
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from flows.nightly.flow import nightly
from flows.store.nights import Night, read_history
from flows.store.runs import read_champion
from flows.store.scorings import live_scoring

EVENTS = """
[events]
path = "orders"
user = "CustomerID"
time = "InvoiceDate"
item = "StockCode"
order = "InvoiceNo"
quantity = "Quantity"
unit_price = "UnitPrice"
"""
DAY = pl.col("InvoiceDate").cast(pl.String).str.head(10).str.to_date()


@dataclass(frozen=True)
class Shop:
    folder: Path
    # Its whole log, delivered or not.
    orders: pl.DataFrame

    @property
    def config(self) -> Path:
        return self.folder / "shop.toml"

    @property
    def out(self) -> Path:
        return self.folder / "out"

    @property
    def flags(self) -> tuple[str, ...]:
        return "--config", str(self.config), "--out", str(self.out)

    def last_days(self, count: int) -> list[date]:
        last_day = self.orders.select(DAY.max()).item()
        return [last_day - timedelta(back) for back in reversed(range(count))]

    def open(self, until: date, horizon_days: int, **nightly: float) -> None:
        """Delivers the history up to a day as one file."""
        (self.folder / "orders").mkdir(parents=True)
        self.orders.filter(DAY.le(until)).write_csv(self.file(until))
        self.configure(horizon_days, **nightly)

    def configure(self, horizon_days: int, **nightly: float) -> None:
        lines = "".join(f"{key} = {value}\n" for key, value in ({"settle_seconds": 0} | nightly).items())
        self.config.write_text(f"{EVENTS}[target]\nhorizon_days = {horizon_days}\n[nightly]\n{lines}")

    def file(self, day: date) -> Path:
        return self.folder / "orders" / f"{day}.csv"

    def deliver(self, day: date) -> None:
        """A day on which the shop was closed has no file."""
        if len(rows := self.orders.filter(DAY.eq(day))):
            rows.write_csv(self.file(day))

    def command(self) -> list[str]:
        return [sys.executable, "-m", "flows.nightly", *self.flags]

    def is_whole(self) -> bool:
        """Whether the published files are all of one finished scoring, and the champion is undamaged."""
        live, champion = live_scoring(self.out), read_champion(self.out)
        assert live
        published = all((self.out / name).resolve() == live.folder / name for name in live.published_files)
        return published and live.is_intact() and champion.is_intact()

    def gap_to_clean_build(self, env: dict[str, str] | None = None) -> float:
        """The largest difference from the scores that the same champion gives with an empty cache."""
        clean = self.folder / "clean"
        (clean / "runs").mkdir(parents=True)
        champion = read_champion(self.out)
        (clean / "runs" / champion.id).symlink_to(champion.folder)
        (clean / "champion.json").write_bytes((self.out / "champion.json").read_bytes())
        command = [sys.executable, "-m", "flows.score", "--config", str(self.config), "--out", str(clean)]
        subprocess.run(command, env=env, check=True, capture_output=True)
        ours, theirs = (pl.read_parquet(out / "scores.parquet") for out in (self.out, clean))
        assert ours.drop("prob").equals(theirs.drop("prob"))
        return float(np.abs(ours["prob"] - theirs["prob"]).max())


def generated_orders(customers: int = 600, days: int = 120, seed: int = 0) -> pl.DataFrame:
    """Customers who each buy at a steady rate of their own, from a shop that is closed on Saturdays."""
    random = np.random.default_rng(seed)
    customer, day = np.nonzero(random.random((customers, days)) < random.beta(0.8, 10, (customers, 1)))
    orders = pl.DataFrame(
        {
            "InvoiceNo": np.arange(len(day)),
            "StockCode": random.integers(40, size=len(day)),
            "Quantity": random.integers(1, 5, len(day)),
            "InvoiceDate": np.datetime64("2021-01-04") + day,
            "UnitPrice": random.gamma(4, 5, len(day)).round(2),
            "CustomerID": [f"customer-{number}" for number in customer],
        }
    )
    return orders.filter(DAY.dt.weekday() != 6)


def replay(shop: Shop, days: list[date]) -> dict[date, Night]:
    """Runs a night after each day, and returns the notes of those that had something new. A failed night raises."""
    notes, folders = {}, set()
    for day in days:
        shop.deliver(day)
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            folder = nightly(config=shop.config, out=shop.out)
        if folder not in folders:
            folders.add(folder)
            notes[day] = read_history(shop.out).night
            print(day, notes[day].decision, *notes[day].warnings, flush=True)
    return notes
