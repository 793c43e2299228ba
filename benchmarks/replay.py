"""Replays the last 120 nights of Online Retail as daily files: `python -m benchmarks.replay [NIGHTS]`."""

import io
import sys
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from benchmarks.nights import Shop, online_retail
from flows.nightly.flow import nightly
from flows.nightly.nights import last_night
from flows.reporting.tables import markdown


def replay(shop: Shop, days: list[date]) -> dict[date, dict[str, Any]]:
    """Runs a night after each day, and returns the notes of those that had something new. A failed night raises."""
    notes, folders = {}, set()
    for day in days:
        shop.deliver(day)
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            folder = nightly(config=shop.config, out=shop.out)
        if folder not in folders:
            folders.add(folder)
            notes[day] = last_night(shop.out).notes
            print(day, notes[day]["decision"], *notes[day]["warnings"], flush=True)
    return notes


def main(nights: int = 120) -> None:
    with tempfile.TemporaryDirectory() as folder:
        shop = Shop(Path(folder), online_retail())
        days = shop.last_days(nights)
        shop.open(days[0] - timedelta(1), horizon_days=90)
        notes = replay(shop, days).values()
        print(markdown(last_night(shop.out).outcomes))
        print(f"Nights: {nights}, of which {len(notes)} had a new day")
        print(f"Trainings: {sum(bool(night['challenger']) for night in notes)}")
        print(f"Warnings: {sum(len(night['warnings']) for night in notes)}")
        print(f"Largest gap to a clean build's scores: {shop.gap_to_clean_build():.1e}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
