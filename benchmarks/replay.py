"""Replays real logs night by night, to count false alarms: `python -m benchmarks.replay [LOG]...`.

Online Retail arrives as a file a day, and each of the league's logs as one file that grows.
"""

import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

import polars as pl

from benchmarks.measuring import LEAGUE
from benchmarks.shops import online_retail
from flows.store.nights import read_history
from tests.nightly.shop import DAY, Shop, replay

NIGHTS = {"online-retail": 120, "skincare": 60, "donations": 60, "council-cards": 60}


class GrowingFile(Shop):
    def deliver(self, day: date) -> None:
        self.orders.filter(DAY.le(day)).write_csv(self.folder / "orders.csv")


def open_shop(name: str, folder: Path) -> tuple[Shop, list[date]]:
    """The shop, and the days that it has yet to deliver."""
    if name == "online-retail":
        shop = Shop(folder, online_retail())
        days = shop.last_days(NIGHTS[name])
        shop.open(days[0] - timedelta(1), horizon_days=90)
        return shop, days
    log = pl.read_parquet(LEAGUE / f"logs/{name}.parquet")
    horizon = pl.read_csv(LEAGUE / "cases.csv").filter(log=name)["horizon"][0]
    shop = GrowingFile(folder, log.rename({"date": "InvoiceDate"}))
    shop.config.write_text(
        '[events]\npath = "orders.csv"\nuser = "customer"\ntime = "InvoiceDate"\n'
        + "".join(f'{column} = "{column}"\n' for column in log.columns[2:])
        + f"[target]\nhorizon_days = {horizon}\n[nightly]\nsettle_seconds = 0\n"
    )
    return shop, shop.last_days(NIGHTS.get(name, 60))


def main(*names: str) -> None:
    if not LEAGUE.is_dir():
        print("Skipped: the real data is not at ../shared.")
        return
    for name in names or NIGHTS:
        with tempfile.TemporaryDirectory() as folder:
            shop, days = open_shop(name, Path(folder))
            nights, aucs = replay(shop, days).values(), read_history(shop.out).outcomes["auc"]
            totals = read_history(shop.out).forecast_outcomes
            held = totals["actual"].is_between(totals["low"], totals["high"]).sum()
            print(
                f"{name}: {len(days)} nights, {len(nights)} with something new, "
                f"{sum(bool(night.challenger) for night in nights)} trainings, "
                f"{sum(len(night.warnings) for night in nights)} warnings, "
                f"{len(aucs)} realised results (AUC {aucs.min()} to {aucs.max()}), "
                f"{len(totals)} closed totals, {held} in range, "
                f"largest PSI {read_history(shop.out).drift['psi'].max():.2f}, "
                f"largest gap to a clean build's scores {shop.gap_to_clean_build():.1e}"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
