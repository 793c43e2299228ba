"""Held-out accuracy of the visit-intent models on UCI Online Shoppers: `python -m benchmarks.intent_accuracy`."""

import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.measuring import REAL_DATA
from flows.reporting.markdown import markdown

VISITS = REAL_DATA / "online-shoppers/online_shoppers_intention.csv"
RUNS = (
    "--folds 5",
    "--folds 5 --prepare selected --model logistic --model network",
    "--model knn --test-size 0.4",
)
FIGURES = ("auc", "auc_low", "auc_high", "average_precision", "precision", "recall", "specificity")


def measure(flags: str) -> pl.DataFrame:
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "flows.intent", "train", str(VISITS), "--out", out, *flags.split()]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return pl.read_csv(Path(out, "intent", "metrics.csv")).select("model", "preparation", *FIGURES)


def main() -> None:
    if not VISITS.exists():
        print("Skipped: the UCI Online Shoppers file is not at ../shared/data/online-shoppers.")
        return
    for flags in RUNS:
        print(f"`intent train FILE {flags}`\n\n{markdown(measure(flags), decimals=4)}\n")


if __name__ == "__main__":
    main()
