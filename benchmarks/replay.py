"""Replays the last 120 nights of Online Retail as daily files: `python -m benchmarks.replay [NIGHTS]`."""

import sys
import tempfile
from datetime import timedelta
from pathlib import Path

from benchmarks.shops import online_retail
from flows.reporting.markdown import markdown
from flows.store.nights import read_history
from tests.nightly.shop import Shop, replay


def main(nights: int = 120) -> None:
    with tempfile.TemporaryDirectory() as folder:
        shop = Shop(Path(folder), online_retail())
        days = shop.last_days(nights)
        shop.open(days[0] - timedelta(1), horizon_days=90)
        notes = replay(shop, days).values()
        print(markdown(read_history(shop.out).outcomes))
        print(f"Nights: {nights}, of which {len(notes)} had a new day")
        print(f"Trainings: {sum(bool(night.challenger) for night in notes)}")
        print(f"Warnings: {sum(len(night.warnings) for night in notes)}")
        print(f"Largest gap to a clean build's scores: {shop.gap_to_clean_build():.1e}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
