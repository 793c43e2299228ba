"""What the form of a shop's export costs `check`, beside one clean file: `python -m benchmarks.exports [LINES]...`."""

import sys
import tempfile
from datetime import datetime
from pathlib import Path
from statistics import median

import numpy as np
import polars as pl

from benchmarks.measuring import measure, module

DAYS, RUNS = 3_000, 3
MAPPING = {"user": "email", "time": "created", "item": "sku", "unit_price": "price"} | {
    key: key for key in ("order", "status", "quantity")
}


def order_lines(count: int) -> pl.DataFrame:
    random, orders = np.random.default_rng(0), count * 2 // 5
    order = np.sort(random.integers(orders, size=count))
    columns = {
        "order": order,
        "email": random.integers(count // 10, size=orders)[order],
        "created": np.sort(random.integers(DAYS * 86_400, size=orders))[order],
        "status": random.choice(["payé", "remboursé"], orders, p=[0.95, 0.05])[order],
        "sku": random.zipf(1.2, count) % 30_000,
        "quantity": random.integers(1, 4, count),
        "price": random.gamma(2, 10, count).round(2),
    }
    return pl.DataFrame(columns).with_columns(
        email=pl.format("customer{}@example.com", "email"),
        created=(datetime(2016, 1, 1) + pl.duration(seconds="created")).dt.strftime("%F %T"),
        sku=pl.format("SKU-{}", "sku"),
    )


def forms(lines: pl.DataFrame) -> dict[str, list[bytes]]:
    """The files of each form."""
    text = lines.write_csv()
    days = lines.group_by(pl.col("created").str.head(10).alias("day"), maintain_order=True)
    return {
        "one clean file": [text.encode()],
        "with a title": [f"Orders\n\n{text}".encode()],
        "Windows-1252": [text.encode("cp1252")],
        "with a bad row": [f"{text}a,short,row\n".encode()],
        f"{DAYS:,} daily files": [day.select(lines.columns).write_csv().encode() for _, day in days],
    }


def seconds_to_check(files: list[bytes]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        for number, content in enumerate(files):
            Path(folder, f"{number:04}.csv").write_bytes(content)
        config = Path(folder, "shop.toml")
        config.write_text(
            '[events]\npath = "*.csv"\n' + "".join(f'{key} = "{name}"\n' for key, name in MAPPING.items())
        )
        command = module("features", "check", "--config", config, "--max-bad-rows", 1)
        return median(measure(command).seconds for _ in range(RUNS))


def main(*sizes: int) -> None:
    print("| Lines | Form | Seconds | Beside the clean file |\n|--:|---|--:|--:|")
    for count in sizes or (30_000, 2_400_000):
        clean = 0.0
        for form, files in forms(order_lines(count)).items():
            seconds = seconds_to_check(files)
            clean = clean or seconds
            print(f"| {count:,} | {form} | {seconds:.1f} | {seconds / clean:.2f} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
