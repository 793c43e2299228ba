"""The generated shop's orders in the other shapes that users have, each with its last day still to be delivered."""

import os
from dataclasses import dataclass
from pathlib import Path

import duckdb

from features.demo.orders import FIRST_DAY, MAPPING
from features.staging.shop.suggest import suggest

NEW_DAY = "new-day.csv"
IN_FOLDER = MAPPING.replace('"orders.csv"', '"orders"')
# Shopify writes what belongs to the whole order on its first line only.
SHOPIFY_FIRST_LINE = {
    "Financial Status": "if(hash(\"order\") % 50 = 0, 'refunded', 'paid')",
    "Paid at": "ordered_at || ' -0500'",
    "Fulfillment Status": "'fulfilled'",
    "Accepts Marketing": "if(hash(email) % 5 = 0, 'no', 'yes')",
    "Currency": "'USD'",
    "Subtotal": 'round(sum(quantity * unit_price) over (partition by "order"), 2)',
    "Shipping": "4.95",
    "Taxes": "0",
    "Discount Amount": "0",
    "Billing Name": "'Name of ' || email",
    "Billing Street": "hash(email) % 999 || ' High Street, Flat 2'",
    "Billing Phone": "'+1' || hash(email) % 9000000000",
    "Shipping Phone": "null",
    "Phone": "null",
    "Cancelled at": "null",
    "Refunded Amount": "0",
    **{f"Other {number}": "'some text'" if number % 2 else "null" for number in range(54)},
}
SHOPIFY = f"""
    select "order" as "Name", email as "Email", ordered_at || ' -0500' as "Created at", quantity as "Lineitem quantity",
        category || ' ' || sku as "Lineitem name", unit_price as "Lineitem price", sku as "Lineitem sku",
        0 as "Lineitem discount", brand as "Vendor", day,
        {", ".join(f'if(is_first, {value}, null) as "{name}"' for name, value in SHOPIFY_FIRST_LINE.items())}
    from (select *, row_number() over (partition by "order" order by sku) = 1 as is_first from lines where quantity > 0)
    order by ordered_at, "order", not is_first"""
TEN_YEARS = f"""
    select * replace (stretched as ordered_at, stretched::date as day), stretched
    from (
        select *, timestamp '2015-10-01' + to_seconds(epoch(ordered_at - timestamp '{FIRST_DAY}')::bigint * 10 // 3)
            as stretched
        from lines
    )"""
# Each purchase follows three clicks, and each brand is a merchant.
MARKETPLACE = """
    select * exclude (nth, seen) replace (seen as ordered_at, seen::date as day), if(nth = 0, 'buy', 'click') as type
    from (select *, ordered_at - to_hours(nth * 20) as seen from lines, range(4) as clicks(nth) where quantity > 0)"""


@dataclass(frozen=True)
class ShopShape:
    # Of the export's columns and `day`, from `lines`.
    select: str = "from lines"
    # Empty for what `init` suggests.
    toml: str = IN_FOLDER
    is_daily: bool = False


PLAIN = ShopShape()
SHOP_SHAPES = {
    "a file a day": ShopShape(is_daily=True),
    "ten years of history": ShopShape(f"select * exclude (stretched) from ({TEN_YEARS})"),
    "Shopify's 79 columns": ShopShape(SHOPIFY, ""),
    "a marketplace with three clicks a purchase": ShopShape(
        MARKETPLACE, IN_FOLDER.replace('order = "order"', 'merchant = "brand"\naction = "type"')
    ),
}


def reshape_shop(orders: Path, shape: ShopShape, folder: Path) -> Path:
    """Writes the export into `folder`/orders, and its last day beside that. Returns the TOML."""
    (export := folder / "orders").mkdir(parents=True)
    with duckdb.connect(config={"temp_directory": str(folder / ".spill")}) as db:
        db.execute("set enable_progress_bar = false")
        db.read_csv(str(orders)).select("*, ordered_at::date as day").create_view("lines")
        [(last,)] = db.execute(f"select max(day) from ({shape.select})").fetchall()
        select = f"select * {'' if shape.is_daily else 'exclude (day)'} from ({shape.select}) where day < $last"
        target, options = (folder / "days", ", partition_by (day)") if shape.is_daily else (export / "history.csv", "")
        db.execute(f"copy ({select}) to $file (format csv{options})", {"file": str(target), "last": last})
        select = f"select * exclude (day) from ({shape.select}) where day = $last"
        db.execute(f"copy ({select}) to $file (format csv)", {"file": str(folder / NEW_DAY), "last": last})
    for number, day in enumerate(sorted(folder.glob("days/*/*.csv"))):
        day.rename(export / f"{day.parent.name.removeprefix('day=')}-{number}.csv")
    # Old files, so that nightly need not wait for them to settle.
    for path in (*export.iterdir(), folder / NEW_DAY):
        os.utime(path, (0, 0))
    toml = shape.toml or suggest(export / "history.csv").replace("history.csv", "*.csv")
    (folder / "shop.toml").write_text(toml)
    return folder / "shop.toml"
