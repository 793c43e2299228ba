"""What the live scoring says of one customer, in words."""

from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

import polars as pl

from features.errors import InputError
from features.schema import ONE_SHOP
from features.staging.forgotten import Forgotten
from features.staging.matching import is_named
from flows.campaign.audiences import WORDS
from flows.campaign.reasons import REASONS, reasons
from flows.campaign.segments import SEGMENTS
from flows.campaign.selection import DECISIONS
from flows.campaign.themes import counted
from flows.store.scorings import EXPLANATIONS, Scoring, decisions_table, list_table, live_scoring

# Those on a list come first, and then the likeliest.
MOST_PAIRS = 10


def explanation(out: Path, customer: str) -> str:
    live = live_scoring(out) or live_scoring(out / "demo")
    if not live or f"{EXPLANATIONS}.parquet" not in live.files:
        raise InputError(f"{out} has no scoring by this release to explain. Check --out, or run `{Scoring.REMEDY}`.")
    if len(Forgotten.read(out).among(pl.Series([customer]), live.settings.events)):
        raise InputError(f"{customer} was erased by `forget`, and so is scored no more and on no list.")
    users = _find(live, customer)
    lists = {name: live.table(list_table(name), users) for name in live.lists}
    listed = pl.concat(rows["merchant_id"] for rows in lists.values())
    pairs = live.table("customers", users).sort(pl.col("merchant_id").is_in(listed.implode()), "prob", descending=True)
    explanations = live.table(EXPLANATIONS, users)
    decisions = {
        name: live.table(table, users) for name in lists if f"{(table := decisions_table(name))}.parquet" in live.files
    }

    blocks = []
    for row in pairs.head(MOST_PAIRS).to_dicts():
        pair = {key: row[key] for key in ("user_id", "merchant_id")}
        where = "" if row["merchant_id"] == ONE_SHOP else f" at merchant {row['merchant_id']}"
        lines = [*_history(row, live), *_reasons(explanations.filter(**pair), live)]
        for name, rows in lists.items():
            lines += _listing(
                live, name, rows.filter(**pair), decisions[name].filter(**pair) if name in decisions else None
            )
        blocks.append("\n  ".join(map(_printable, [f"{row['user_id']}{where}, as of {live.as_of}", *lines])))
    more = [f"{len(pairs) - MOST_PAIRS:,} more merchants are in customers.csv."] if len(pairs) > MOST_PAIRS else []
    return "\n\n".join(blocks + more)


def _find(live: Scoring, customer: str) -> pl.Series:
    """The id as typed, or else any that it may mean."""
    users = live.table("scores")["user_id"].unique(maintain_order=True)
    text = users.cast(pl.String)
    found = users.filter(text.is_in([customer, customer.strip().lower()]))
    if len(found) or len(found := users.filter(is_named(users, pl.Series([customer])))):
        return found
    target, why = live.settings.target, "they are not among the pairs to score"
    if live.cohort:
        kind = "first purchase" if target.cohort == "new" else "purchase"
        why = f"they made no {kind} in the {target.window_days} days up to then"
    raise InputError(
        f"{customer} was not scored as of {live.as_of}, and so is on no list drawn then. Either {why}, "
        "or the log spells them otherwise: look in customers.csv."
    )


def _history(row: dict[str, Any], live: Scoring) -> Iterator[str]:
    yield f"Segment: {row['segment']} ({SEGMENTS[row['segment']]})"
    if row["purchase_days"]:
        history = [f"bought on {counted(row['purchase_days'], 'day')}, last on {row['last_purchase']}"]
        history += [f"usual gap {counted(row['usual_gap_days'], 'day')}"] if row["usual_gap_days"] else []
        history += [] if row["spend"] is None else [f"spent {row['spend']:,.2f}"]
        yield f"History: {'; '.join(history)}"
    days = live.horizon_days
    forecast = [f"{row['prob']:.0%} chance of buying again" + (f" by {live.cutoff + timedelta(days)}" if days else "")]
    for name, words in (
        ("expected_orders", "expected orders {:.2f}"),
        ("expected_spend", "expected spend {:,.2f}"),
        ("next_order_date", "if they do, around {}"),
    ):
        forecast += [] if row.get(name) is None else [words.format(row[name])]
    yield f"Forecast: {'; '.join(forecast)}"


def _reasons(row: pl.DataFrame, live: Scoring) -> Iterator[str]:
    for title, direction in (("Above the average customer", 1), ("Below the average customer", -1)):
        yield from (
            f"{title}: {one}"
            for one in reasons(row["pushes"].struct.unnest() * direction, row, live.own_meanings).row(0)
            if one
        )


def _listing(live: Scoring, name: str, listed: pl.DataFrame, decided: pl.DataFrame | None) -> Iterator[str]:
    facts = live.lists[name]
    title = f"List {name} ({WORDS[facts.audience]})" + (
        "" if facts.as_of in (None, live.as_of) else f", of {facts.as_of}"
    )
    if len(listed):
        row = listed.row(0, named=True)
        group = "to contact" if row["group"] == "target" else "held back as a control, so do not contact"
        yield f"{title}: on it at rank {row['rank']:,}, {group}"
        yield from (f"  reason: {row[reason]}" for reason in REASONS if row[reason])
    elif not facts.as_of:
        yield f"{title}: not yet drawn"
    elif decided is None or decided.is_empty():
        yield f"{title}: not on it" + ("" if decided is None else ", as they were not scored when it was drawn")
    else:
        decision, rank = decided.select("decision", "rank").row(0)
        yield f"{title}: not on it, as they {DECISIONS[decision]}" + (f" (rank {rank:,})" if decision == "size" else "")


def _printable(line: str) -> str:
    """An item's name is the user's text, and must not steer their terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in line)
