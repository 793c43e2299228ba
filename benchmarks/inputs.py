"""The same generated log in the other shapes that users have."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import duckdb

LOG = "user_log_format1.csv"
# Ids as a web shop has them, and times to the second.
AS_TEXT = """
    select 'customer' || user_id || '@example.com' as customer, 'SKU-' || item_id as sku, 'cat-' || cat_id as category,
        'store-' || seller_id as store, 'brand-' || brand_id as brand,
        strptime('2014' || time_stamp, '%Y%m%d') + to_seconds(hash(user_id, item_id) % 86400) as at,
        ['click', 'cart', 'buy', 'favorite'][action_type + 1] as type
    from log"""
SHOP = """[target]
horizon_days = 30
[events]
path = "events.csv"
user = "customer"
time = "at"
item = "sku"
category = "category"
brand = "brand"
"""
FORMAT_2 = """
    select user_id, age_range, gender, merchant_id, {label} as label, activity_log
    from (
        select user_id, seller_id as merchant_id,
            string_agg(concat(item_id, ':', cat_id, ':', brand_id, ':', time_stamp, ':', action_type), '#') activity_log
        from log {which} join tested using (user_id) group by all
    ) join profiles using (user_id) left join {pairs} as pairs using (user_id, merchant_id)"""


@dataclass(frozen=True)
class Shape:
    # The SELECT and the COPY options of each file.
    files: dict[str, tuple[str, str]]
    toml: str = ""


def _log(select: str) -> Shape:
    return Shape({LOG: (select, "format csv")})


SHAPES = {
    "rows in random order": _log("from log order by random()"),
    "a file a day": Shape(
        {"days": ("select *, time_stamp as day from log", "format csv, partition_by (day), filename_pattern 'log'")}
    ),
    "gzip": Shape({f"{LOG}.gz": ("from log", "format csv, compression gzip")}),
    "Parquet": Shape({"user_log.parquet": ("from log", "format parquet")}),
    "format 2": Shape(
        {
            "train_format2.csv": (
                FORMAT_2.format(label="coalesce(label, -1)", which="anti", pairs="labelled"),
                "header",
            ),
            "test_format2.csv": (
                FORMAT_2.format(label="if(pairs.user_id is null, -1, null)", which="semi", pairs="tested"),
                "header",
            ),
        }
    ),
    "a merchant with a third of the rows": _log(
        "select * replace (if(hash(item_id) % 3 = 0, 1, seller_id) as seller_id) from log"
    ),
    "a bot with five million rows": _log(
        "from log union all (select * replace ((select min(user_id) from labelled) as user_id) from log limit 5000000)"
    ),
    "text ids and timestamps": Shape({"events.csv": (AS_TEXT, "header")}, SHOP + 'merchant = "store"\naction = "type"'),
    "a single shop": Shape({"events.csv": (AS_TEXT, "header")}, SHOP + 'action = "type"'),
    "purchases only": Shape(
        {"events.csv": (AS_TEXT + " where action_type = 2", "header")}, SHOP + 'merchant = "store"'
    ),
}


def reshape(data: Path, shape: Shape, folder: Path) -> list[object]:
    """Writes the T-mall files in `data` in another shape, and returns the flags that name them."""
    folder.mkdir()
    with duckdb.connect(config={"temp_directory": str(folder / ".spill")}) as db:
        db.execute("set enable_progress_bar = false")
        db.read_csv(str(data / LOG), dtype={"time_stamp": "varchar"}).create_view("log")
        for view, name in (("labelled", "train"), ("tested", "test"), ("profiles", "user_info")):
            db.read_csv(str(data / f"{name}_format1.csv")).create_view(view)
            if not shape.toml and "train_format2.csv" not in shape.files:
                shutil.copy(data / f"{name}_format1.csv", folder)
        for name, (select, options) in shape.files.items():
            db.execute(f"copy ({select}) to $file ({options})", {"file": str(folder / name)})
    for day in folder.glob("days/*/*.csv"):
        day.rename(folder / f"user_log_{day.parent.name.removeprefix('day=')}.csv")
    shutil.rmtree(folder / "days", ignore_errors=True)
    if not shape.toml:
        return ["--data", folder]
    (folder / "shop.toml").write_text(shape.toml)
    return ["--config", folder / "shop.toml"]
