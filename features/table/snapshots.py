"""A users file is today's snapshot. This refuses its attributes that hold what a backtest is to foresee."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import polars as pl

from features.errors import InputError
from features.settings import Settings
from features.table.own_columns import as_numbers

# A true trait of a customer also follows the whole log a little better than part of it. Only a running total follows
# it this closely, or equals it for this share of those who went on to buy.
CLOSE_CORRELATION, EQUAL_SHARE = 0.75, 0.2
CLEAR_Z, FEWEST_USERS = 3, 30
_DAY_FORMATS = ("%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%Y/%m/%d", "%d %b %Y", "%b %d, %Y", "%B %d, %Y")


def refuse_leaks(table: pl.LazyFrame, settings: Settings) -> None:
    """By the rows of the latest cutoff with labels, whose horizon ends with the log."""
    columns = table.collect_schema().names()
    headers = settings.users.attribute_columns if settings.users and "label_orders" in columns else {}
    if not (names := [name for name in headers if name in columns]):
        return
    cutoff, silence = pl.col("cutoff"), pl.col("pair_recency_days")
    horizon = (pl.col("label_until") - cutoff).dt.total_days()
    # At the cutoff, and at the log's end.
    facts = {
        "orders": (pl.sum("pair_buy_days"), (pl.col("pair_buy_days") + pl.col("label_orders")).sum()),
        "last purchase": (silence.min(), (horizon - pl.col("label_last_days").fill_null(-silence)).min()),
    }
    if "pair_spend" in columns:
        facts["spend"] = (pl.sum("pair_spend"), pl.sum("pair_spend") + pl.sum("label_spend"))
    both = {fact: pl.struct(then=then, now=now) for fact, (then, now) in facts.items()}
    rows = table.filter(pl.col("label").is_not_null()).filter(cutoff == cutoff.max())
    users = rows.group_by("user_id").agg(pl.first(*names), **both).collect()

    for name in names:
        for values, fact in product(_readings(users[name]), facts):
            if _tracks_the_future(users[fact].struct.unnest().with_columns(value=values).drop_nulls()):
                raise InputError(
                    f"The attribute {headers[name]!r} follows each customer's {fact} in the whole log, and not as of a "
                    "cutoff, so a backtest would see its own answer. Remove it from `attributes` under [users]: the "
                    f"model has the {fact} already."
                )


def _readings(text: pl.Series) -> Iterator[pl.Series]:
    """A model takes text for a category, and learns from that too. So any cell that may be a number or a day counts."""
    yield as_numbers(text).fill_null(as_numbers(text.str.extract(r"^\D{0,5}?(\d[\d.,]*)\D*$")))
    for day_format in _DAY_FORMATS:
        yield text.str.to_date(day_format, strict=False, exact=False).cast(pl.Float32)


def _tracks_the_future(users: pl.DataFrame) -> bool:
    ranks = users.select(pl.all().rank()).to_numpy()
    if len(users) < FEWEST_USERS or not ranks.std(axis=0).all():
        return False
    then, now, value = ((ranks - ranks.mean(axis=0)) / ranks.std(axis=0)).T
    correlation = np.mean(value * now)
    # Each user's part in how much better the rank correlation is.
    gains = np.sign(correlation) * value * (now - then)
    changed = users.filter(pl.col("now") > pl.col("then"))
    equal = changed.select(((pl.col("value") - pl.col("now")).abs() <= 0.01 * pl.col("now")).mean()).item() or 0
    is_better = gains.mean() > 0 and (
        abs(correlation) > 0.98 or gains.mean() > CLEAR_Z * gains.std() / len(users) ** 0.5
    )
    return bool(is_better and (abs(correlation) >= CLOSE_CORRELATION or equal >= EQUAL_SHARE))
