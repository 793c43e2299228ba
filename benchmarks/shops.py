"""The settings of the real logs that stand in for a shop's own."""

import sys
from pathlib import Path

import polars as pl

from benchmarks.measuring import REAL_DATA
from features.staging.shop.suggest import suggest

BRANDS = """[events]
path = "{data}/tmall-2014-brands/t_alibaba_data.csv"
user = "user_id"
merchant = "brand_id"
time = "visit_datetime"
time_format = "%m-%d"
year = 2013
action = "type"
actions = {{ click = [0], buy = [1], favorite = [2], cart = [3] }}
[target]
horizon_days = 30
"""


def write_real_shops(folder: Path) -> dict[str, tuple[Path, str]]:
    """Each one's TOML and the day to run it as of. There are none where the real data is absent."""
    if not REAL_DATA.is_dir():
        print("Skipped the real shops: their data is not at ../shared/data.")
        return {}
    shops = {
        "online-retail": (suggest(REAL_DATA / "online-retail/online_retail.parquet"), "2011-12-08"),
        "tmall-2014-brands": (BRANDS.format(data=REAL_DATA), "2013-08-14"),
    }
    for name, (toml, _) in shops.items():
        (folder / f"{name}.toml").write_text(toml)
    return {name: (folder / f"{name}.toml", as_of) for name, (_, as_of) in shops.items()}


def online_retail() -> pl.DataFrame:
    if not (path := REAL_DATA / "online-retail/online_retail.parquet").exists():
        print("Skipped: the real data is not at ../shared/data/online-retail.")
        sys.exit(0)
    return pl.read_parquet(path)
