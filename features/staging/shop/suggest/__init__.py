"""A first TOML for a shop's own files: from their platform's layout, or else guessed. See docs/platforms.md."""

import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq

from features.databases.address import Address
from features.databases.connection import transaction
from features.databases.query import Query, Use
from features.errors import InputError
from features.settings.hints import command
from features.staging.shop.statuses import is_among, no_purchase, purchases
from features.staging.shop.suggest.actions import guess_action, place_actions
from features.staging.shop.suggest.customers import guess_users
from features.staging.shop.suggest.draft import Draft, toml
from features.staging.shop.suggest.guessing import FEW, guess_the_rest, guess_time_and_order
from features.staging.shop.suggest.known import place_known
from features.staging.shop.suggest.money import guess_money
from features.staging.shop.suggest.sample import ROWS, Sample, read_sample
from features.staging.shop.suggest.spelling import place_decimal_mark, place_time_format

__all__ = ["suggest", "suggest_for_query"]

# What each key is, in the order of the TOML. "money" only holds the comments on the keys after it.
_COLUMNS = {
    "user": "who: a customer's id or e-mail address; of a list, the first that is filled",
    "time": "when: a date or a timestamp",
    "merchant": "absent: one shop",
    "item": "the product",
    "category": "the product's category",
    "brand": "the product's brand",
    "action": "absent: every row is a purchase",
    "order": "ties an order's lines together; of overlapping exports, the newest wins",
    "updated_at": "tells which version of an order is the newest",
    "status": "unpaid, failed, cancelled and refunded orders are no purchases",
    "cancelled": "filled in for a cancelled order",
    "consent": "a customer whose latest answer is not yes is on no list",
    "quantity": "negative: a return",
    "money": "",
    "order_total": "an order's money, counted once",
    "amount": "the money of one line",
    "unit_price": "the price of one unit",
    "charges": "postage and tax, taken off",
    "discount": "the line's, taken off",
    "order_discount": "the order's, taken off once",
    "refund": "the line's; becomes a return",
    "order_refund": "the order's; becomes a return",
    "currency": "several need rates",
}
_SETTINGS = {
    "time_format": "how the dates are written",
    "decimal_mark": "as the platform writes it",
    "footer": "this line and those after it are no rows",
    "anonymous_users": "these stand for nobody, like a blank",
    "exclude_statuses": "these are no purchases",
    "keep_rows": "other rows are no events",
    "actions": "any other value is an error",
}
_ALWAYS_SHOWN = (
    "merchant",
    "item",
    "category",
    "brand",
    "action",
    "order",
    "status",
    "cancelled",
    "consent",
    "quantity",
)
_CHANGES_MONEY = re.compile(r"(discount|refund|return|cancel|void)(?!.*(code|name|reason|type))", re.IGNORECASE)
_TARGET = """
[target]
horizon_days = 90  # buys again within this many days
cohort = "all"  # "all": any purchase within the window; "new": first purchase within it
window_days = 365
"""


def suggest(path: Path) -> str:
    """The commented TOML for a file, a folder or a glob."""
    path = path.expanduser().absolute()
    return _toml_for(read_sample(path), {"path": str(path)})


def suggest_for_query(variable: str, sql: str) -> str:
    """Likewise, from a query's first rows."""
    with transaction(Address.of(variable)) as opened, TemporaryDirectory() as folder:
        query, path = Query(opened, sql, "the query"), Path(folder) / "the query"
        names = query.described.names
        uses: dict[str, Use] = {name: "local time" for name in names if names.count(name) == 1}
        if not len(rows := pa.Table.from_batches(query.rows(uses, limit=ROWS), query.schema(uses))):
            raise InputError("The query gives no rows. Give one with orders in it: their values matter too.")
        pq.write_table(rows, path)
        return _toml_for(read_sample(path), {"database": variable, "query": sql})


def _toml_for(sample: Sample, source: dict[str, str]) -> str:
    draft = _draft(sample)
    origin = f"This is {sample.layout.name}." if sample.layout else "No known layout: guessed from headers and values."
    lines = [
        f"# {origin}",
        f"# See what it reads: {command('check', '--config', 'FILE')}",
        "[events]",
        *(f"{key} = {toml(value)}" for key, value in source.items()),
        *(line for key, meaning in (_COLUMNS | _SETTINGS).items() for line in _lines(draft, key, meaning)),
        '# timezone = "Europe/London"  # times with a zone are moved to this one; unset, days are as written',
    ]
    if "item" in draft.values:
        lines.append('# exclude_items = ["POST"]  # lines that are no product, such as postage')
    if not sample.layout and (unplaced := _unplaced(sample, draft)):
        lines.append(f"# Could not place: {', '.join(map(toml, unplaced))}")
    if sample.uneven:
        lines.append(f"# CHECK: only some of the files have {toml(sample.uneven)}, so those cannot be mapped.")
    return "\n".join(lines) + "\n" + _TARGET


def _draft(sample: Sample) -> Draft:
    draft = Draft()
    if sample.layout:
        place_known(sample, sample.layout, draft)
    else:
        guess_time_and_order(sample, draft)
        guess_users(sample, draft)
        guess_the_rest(sample, draft)
        guess_money(sample, draft)
        guess_action(sample, draft)
        _note_unused_money(sample, draft)
    place_actions(sample, draft)
    place_time_format(sample, draft)
    place_decimal_mark(sample, draft)
    if choices := draft.values.get("keep_rows"):
        orders = sample.groups(draft.header("order"))
        sample = sample.only(orders.is_in(orders.filter(sample.fitting(choices)).implode()))
    _note_statuses(sample, draft)
    _note_currencies(sample, draft)
    return draft


def _lines(draft: Draft, key: str, meaning: str) -> Iterator[str]:
    yield from (f"# {note}" for note in dict.fromkeys(draft.notes[key]))
    if key in draft.values:
        yield f"{key} = {toml(draft.values[key])}  # {meaning}"
    elif key in ("user", "time"):
        yield f'# {key} = ""  # COULD NOT PLACE, and required; {meaning}'
    elif key == "amount" and not draft.values.keys() & {"order_total", "unit_price"}:
        yield f'# {key} = ""  # COULD NOT PLACE any money, so there are no spend features; {meaning}'
    elif key in _ALWAYS_SHOWN:
        yield f'# {key} = ""  # {meaning}'


def _unplaced(sample: Sample, draft: Draft) -> list[str]:
    values = [draft.values[key] for key in _COLUMNS if key in draft.values]
    placed = {header for value in values for header in ([value] if isinstance(value, str) else value)}
    placed |= {header for choice in draft.values.get("keep_rows", ()) for header in choice}
    return [header for header in sample.rows.columns if header not in placed]


def _note_unused_money(sample: Sample, draft: Draft) -> None:
    noted = "".join(draft.notes["money"])
    unused = [
        header for header in _unplaced(sample, draft) if _CHANGES_MONEY.search(header) and toml(header) not in noted
    ]
    if unused := [
        header for header in unused if header not in sample.usual("discount") and sample.share(header, "[^0.,]")
    ]:
        draft.note("money", "CHECK: {} may change what was paid, and is not used.", unused)


def _note_statuses(sample: Sample, draft: Draft) -> None:
    if not (header := draft.header("status")):
        return
    # A column of very many values is something else, perhaps a customer's.
    if len(seen := sample.values(header)) > FEW:
        draft.note("status", "CHECK: {} has too many values to be a status.", header)
        return
    headers = sample.tables[0].cells.header
    # Together, these words are WooCommerce's, whatever the headers are.
    if not sample.layout and {"pending", "on-hold"} <= {status.lower() for status in seen}:
        draft.put("exclude_statuses", ["pending", "failed", "cancelled", "refunded", "checkout-draft", "trash"])
    excluded = draft.values.get("exclude_statuses", no_purchase(headers))
    left_out = [status for status in seen if is_among(status, excluded)]
    counted = [status for status in seen if status not in left_out]
    draft.note(
        "status", "Statuses that count: {}. Left out: {}. Set exclude_statuses to change that.", counted, left_out
    )
    if unknown := [status for status in counted if not is_among(status, purchases(headers))]:
        draft.note("status", "CHECK: we do not know these statuses, so they count as purchases: {}", unknown)


def _note_currencies(sample: Sample, draft: Draft) -> None:
    header = draft.header("currency")
    if header and 1 < len(codes := sorted({code.upper() for code in sample.values(header)})) <= FEW:
        draft.note("currency", "rates = {}  # REQUIRED: what one of each is worth in yours", dict.fromkeys(codes, 0))
