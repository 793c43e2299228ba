"""A first TOML for a shop's own file, guessed from its headers and first rows."""

import json
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from features.errors import InputError
from features.reading import Column, Table, first_rows, header_key
from features.reading.columns import header_matches, refuse_headerless
from features.reading.opening import open_cells
from features.reading.spelling import ISO, UnclearDates, find_time_format, has_year
from features.reading.words import BLANK
from features.settings.mapping import USUAL_ACTIONS
from features.staging.discovery import files_at
from features.staging.shop.statuses import no_purchase

# What each key is, and the headers that usually hold it, best first.
KEYS = {
    "user": (
        "who: a customer's id or e-mail address",
        "customer_id user_id client_id buyer_id member_id visitor_id customer_email email billing_email email_billing "
        "email_address customer_user customer_number customer_no customer user client buyer uid",
    ),
    "time": (
        "when: a date or a timestamp",
        "invoice_date order_date created_at date_created order_created_at event_time purchase_date transaction_date "
        "order_purchase_timestamp order_time visit_datetime timestamp datetime date time day ts paid_at post_date",
    ),
    "merchant": ("absent: one shop", "merchant_id seller_id store_id shop_id merchant seller store shop"),
    "item": (
        "the product",
        "stock_code item_id product_id sku lineitem_sku item_sku product_sku product_code item product "
        "lineitem_name item_name product_name",
    ),
    "category": ("the product's category", "category_id cat_id category product_category category_code"),
    "brand": ("the product's brand", "brand_id brand vendor manufacturer"),
    "action": (
        "absent: every row is a purchase",
        "action_type action event_type event_name event behavior_type behaviour behavior type",
    ),
    "order": (
        "ties an order's lines together; of overlapping exports, the newest wins",
        "order_id order_number order_no invoice_no invoice_number invoice_id invoice transaction_id order",
    ),
    "status": ("see exclude_statuses", "financial_status order_status payment_status status post_status"),
    "cancelled": ("filled in for a cancelled order", "cancelled_at canceled_at cancelled canceled"),
    "consent": (
        "a customer whose latest answer is not yes is on no list",
        "accepts_marketing accepts_email_marketing buyer_accepts_marketing email_marketing_consent marketing_consent "
        "email_consent marketing_opt_in email_opt_in opt_in consent",
    ),
    "quantity": ("negative: a return", "quantity lineitem_quantity item_quantity qty quantity_refund units"),
    "amount": ("the money of one line", "line_total line_amount item_total line_item_total"),
    "unit_price": ("the price of one unit", "unit_price lineitem_price item_cost item_price product_price price"),
    "order_total": (
        "an order's total, counted once",
        "order_total order_total_amount total_price total_amount grand_total order_amount total amount revenue sales",
    ),
}
MONEY = ("amount", "unit_price", "order_total")
IDS = ("user", "merchant", "item", "category", "brand")
NOBODY = ("0", "0.0", "guest", "anonymous", *BLANK)
_COLUMNS = [Column(key, "text", tuple(headers.split())) for key, (_, headers) in KEYS.items()]
_TARGET = """
[target]
horizon_days = 90  # buys again within this many days
cohort = "all"  # "all": any purchase within the window; "new": first purchase within it
window_days = 365
"""


def suggest(path: Path) -> str:
    """The commented TOML for a file, or for a folder or glob of files like its first."""
    path = path.expanduser().absolute()
    if not (files := files_at(path, _COLUMNS[:2])):
        raise InputError(f"No file is at {path}. Check the path.")
    table = Table(files[0], open_cells(files[0], _COLUMNS), (), {})
    if not header_matches(table.cells.header, _COLUMNS):
        refuse_headerless(table.path, table.cells.header, _COLUMNS[:2])
    rows = _first_rows(table)
    placed = _place(rows)
    lines = [
        "# Guessed from the file's headers and first rows. See what it reads: python -m features check --config FILE",
        "[events]",
        f"path = {_toml(str(path))}",
        *(_mapping_line(key, placed.get(key)) for key in KEYS if key in placed or key not in MONEY),
        *_time_lines(table, placed),
        *_value_lines({key: rows[header].drop_nulls() for key, header in placed.items()}),
    ]
    if unplaced := [header for header in rows.columns if header not in placed.values()]:
        lines.append(f"# Could not place: {', '.join(map(_toml, unplaced))}")
    return "\n".join(lines) + "\n" + _TARGET


def _first_rows(table: Table) -> pl.DataFrame:
    """As text under their headers, with null for blank."""
    rows = first_rows(table, 100_000)
    cells = {header: f"c{at}" for at, header in enumerate(table.cells.header) if header}
    texts = {header: rows[cell] for header, cell in cells.items() if not rows[cell].dtype.is_nested()}
    return pl.DataFrame(texts).select(pl.all().cast(pl.String).str.strip_chars().replace("", None))


def _place(rows: pl.DataFrame) -> dict[str, str]:
    headers = {header_key(header): header for header in reversed(rows.columns)}
    found = {c.name: [headers[key] for key in map(header_key, c.names) if key in headers] for c in _COLUMNS}
    if "lineitemname" in headers and "name" in headers:
        found["order"] = [headers["name"]]  # Shopify's order number
    for key in ("user", "item"):
        # Guests have an address but no number, and not every product has a code.
        found[key].sort(key=lambda header: -(~rows[header].str.to_lowercase().is_in(NOBODY)).sum())
    found["action"] = [h for h in found["action"] if header_key(h) != "type" or _holds_actions(rows[h].drop_nulls())]
    placed = {key: candidates[0] for key, candidates in found.items() if candidates}
    if "order_total" in placed and not ("order" in placed and _repeats(rows, placed["order"], placed["order_total"])):
        placed.setdefault("amount", placed.pop("order_total"))
    for lesser in [key for key in MONEY if key in placed][1:]:
        del placed[lesser]
    return placed


def _holds_actions(values: pl.Series) -> bool:
    words = [word for words in USUAL_ACTIONS.values() for word in words]
    return bool((values.str.to_lowercase().is_in(words) | values.str.contains(r"^\d$")).any())


def _repeats(rows: pl.DataFrame, order: str, total: str) -> bool:
    """Whether each order has one value of the total, as it would not if the total were a line's."""
    pairs = pl.DataFrame({"order": rows[order], "total": rows[total]}).drop_nulls().unique()
    return pairs.height <= pairs["order"].n_unique() * 1.01


def _mapping_line(key: str, header: str | None) -> str:
    if header:
        return f"{key} = {_toml(header)}  # {KEYS[key][0]}"
    return f'# {key} = ""  # {"COULD NOT PLACE, and required; " if key in ("user", "time") else ""}{KEYS[key][0]}'


def _time_lines(table: Table, placed: dict[str, str]) -> Iterator[str]:
    yield '# timezone = "Europe/London"  # times with a zone are moved to this one; unset, days are as written'
    if "time" not in placed:
        return
    column = Column("day", "time", (placed["time"],))
    try:
        time_format = find_time_format(table.having([column]), column, table.cells.sample())
    except UnclearDates as unclear:
        if len(unclear.formats) > 1:
            yield "# AMBIGUOUS: the dates fit each of these. Take the # off the right one."
        yield from (f"{'# ' * (len(unclear.formats) > 1)}time_format = {_toml(f)}" for f in unclear.formats)
        if not all(map(has_year, unclear.formats)):
            yield "# year = 2024  # REQUIRED: the dates have no year"
    else:
        if time_format != ISO:
            yield f"time_format = {_toml(time_format)}  # the only one that fits"


def _value_lines(values: dict[str, pl.Series]) -> Iterator[str]:
    ids = pl.concat([pl.Series([], dtype=pl.String), *(values[key].rename("") for key in IDS if key in values)])
    if ids.str.ends_with(".0").any() and ids.str.contains(r"^(0|[1-9]\d{0,14})(\.0)?$").all():
        yield 'id_type = "integer"  # so that 17850.0 is 17850'
    if (users := values.get("user")) is not None:
        lowered = users.str.to_lowercase()
        if nobody := sorted(set(lowered.filter(lowered.is_in(NOBODY)))):
            yield f"anonymous_users = {_toml(nobody)}  # these stand for nobody, like a blank"
    if "action" in values:
        yield from _action_lines(sorted(values["action"].str.to_lowercase().unique())[:30])
    if "status" in values:
        yield f"# exclude_statuses = {_toml(no_purchase(()))}  # the default"
        yield f"# Statuses in the file: {_toml(sorted(values['status'].unique())[:30])}"
    if "item" in values:
        yield '# exclude_items = ["POST"]  # lines that are no product, such as postage'


def _action_lines(seen: list[str]) -> Iterator[str]:
    known = {action: [word for word in seen if word in words] for action, words in USUAL_ACTIONS.items()}
    if listed := ", ".join(f"{action} = {_toml(words)}" for action, words in known.items() if words):
        yield f"actions = {{ {listed} }}"
    else:
        yield "# actions = { click = [], cart = [], buy = [], favorite = [], return = [], ignore = [] }"
    if unknown := [word for word in seen if not any(word in words for words in known.values())]:
        yield f"# COULD NOT PLACE these actions; add each to `actions`: {_toml(unknown)}"


def _toml(value: object) -> str:
    """JSON spells text and lists as TOML does."""
    return json.dumps(value, ensure_ascii=False)
