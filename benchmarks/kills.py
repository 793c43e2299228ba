"""Kills nightly runs on Online Retail at seeded random moments: `python -m benchmarks.kills [KILLS]`."""

import subprocess
import sys
import tempfile
from datetime import timedelta
from pathlib import Path

from benchmarks.shops import online_retail
from tests.nightly.killing import kill_runs
from tests.nightly.shop import Shop


def main(kills: int = 50) -> None:
    with tempfile.TemporaryDirectory() as folder:
        shop = Shop(Path(folder), online_retail())
        days = shop.last_days(200)
        shop.open(days[0] - timedelta(1), horizon_days=30, retrain_days=7, keep_runs=2, keep_scorings=2)
        subprocess.run(shop.command(), check=True, capture_output=True)
        killed = kill_runs(shop, iter(days), kills)
        print(f"Killed {killed.total()} runs with nothing lost: {dict(killed)}")
        print(f"Largest gap to a clean build's scores: {shop.gap_to_clean_build():.1e}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
