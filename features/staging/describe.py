"""What the input holds, as read, so that a user can see a misreading before training."""

import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import polars as pl

from features.engine.database import Database, connect, render
from features.engine.workers import Workers
from features.schema import ACTIONS, BUY, RETURN
from features.settings import Settings
from features.staging import inspect, stage
from features.staging.buckets import query_buckets, view_buckets
from features.staging.buyers import OrderCounts, count_orders, doubt_of_user_column
from features.staging.forgotten import Forgotten
from features.staging.log import FileReport, Log

_ACTION_NAMES = {code: name for name, code in ACTIONS.items()} | {RETURN: "return"}
_MAY_BE_BLANK = {"item": "item_id", "category": "category_id", "brand": "brand_id"} | {
    key: key for key in ("quantity", "amount")
}
REJECTS_SHOWN, STATUSES_SHOWN = 10, 30


def summarise(settings: Settings) -> dict[str, Any]:
    """Facts that JSON can hold. The input is staged in a temporary folder, so nothing is written under --out."""
    inspect(settings)
    with tempfile.TemporaryDirectory() as folder:
        workers = Workers(Path(folder), settings.threads, settings.memory)
        Forgotten.read(settings.out).write(Path(folder))
        log = stage(settings.model_copy(update={"out": Path(folder)}), workers)
        mapped = {key: column for key, column in _MAY_BE_BLANK.items() if key in log.has}
        select = render("staging/summary", may_be_blank=list(mapped.values()), is_shop="orders" in log.has)
        totals = (
            query_buckets("Counting", select, log.buckets, workers, buy=BUY, returned=RETURN).sum().row(0, named=True)
        )
        orders = count_orders(log, workers)
        with connect(workers.budget()) as database:
            view_buckets(database, log.buckets)
            merchants = database.row("select count(distinct merchant_id) as n from events")["n"]
            order_facts = _order_facts(log, orders, database) if orders else {}
        actions = Counter[str]()
        for _, action, events in sorted(log.daily, key=lambda row: row[1]):
            actions[_ACTION_NAMES[action]] += events
        return {
            "files": [_file_facts(source) for source in log.sources],
            "rows": actions.total(),
            "users": totals["users"],
            "merchants": merchants,
            "days": len({day for day, _, _ in log.daily}),
            "first_day": log.first_day.isoformat(),
            "last_day": log.last_day.isoformat(),
            "actions": dict(actions),
            "blanks": {key: totals[column] for key, column in mapped.items()} | _profile_blanks(log),
            "duplicates": totals["duplicates"],
            **{name: round(totals[name], 2) for name in ("bought", "returned") if "amount" in log.has},
            **order_facts,
            **_pair_facts(log),
            "is_demo": log.is_demo,
        }


def describe(summary: dict[str, Any]) -> str:
    lines = ["This is generated demo data."] if summary["is_demo"] else []
    for file in summary["files"]:
        copy = f"the same as {file['duplicate_of']}, counted once" if file["duplicate_of"] else None
        lines.append(f"{file['path']} ({file['role']}): {copy or _listed(file['counts'])}")
        lines += [f"    rejected line {row['line']}: {row['problem']}" for row in file["first_rejects"]]
    facts = {
        "Rows": f"{summary['rows']:,} events",
        "Users": f"{summary['users']:,}",
        "Merchants": f"{summary['merchants']:,}",
        "Days": f"{summary['days']:,}, from {summary['first_day']} to {summary['last_day']}",
        "Actions": _listed(summary["actions"]),
        "Blanks": _listed(summary["blanks"]),
        "Duplicates": f"{summary['duplicates']:,} events equal another in every staged column; they are kept",
    }
    if "orders" in summary:
        facts["Customers"] = f"{summary['customers']:,} have bought, {summary['repeat_customers']:,} more than once"
        facts["Orders"] = (
            f"{summary['orders']:,}, of which the largest customer has {summary['largest_customer_share']:.1%}"
        )
        facts["No customer"] = f"{summary['anonymous_orders']:,} more orders, {summary['anonymous_share']:.1%} of all"
    if "bought" in summary:
        facts["Bought"] = f"{summary['bought']:,.2f}, after discounts and before returns"
        facts["Returned"] = f"{summary['returned']:,.2f}"
    if any(summary.get("statuses", {}).values()):
        for name, side in (("Kept", "kept"), ("Left out", "left_out")):
            counts = list(summary["statuses"][side].items())
            shown = [f"{count:,} {status!r}" for status, count in counts[:STATUSES_SHOWN]]
            facts[name] = "orders by status: " + (", ".join(shown + ["..."] * (len(counts) > len(shown))) or "none")
    if summary.get("doubt"):
        facts["Warning"] = summary["doubt"]
    if "labelled_pairs" in summary:
        facts["Labelled"] = f"{summary['labelled_pairs']:,} pairs, {summary['positives']:,} positive"
    if "pairs_to_score" in summary:
        facts["To score"] = f"{summary['pairs_to_score']:,} pairs"
    return "\n".join([*lines, "", *(f"{name:<12}{text}" for name, text in facts.items())])


def _order_facts(log: Log, counts: OrderCounts, database: Database) -> dict[str, Any]:
    """`database` has the log's `events`."""
    reasons = {reason: files for reason in ("anonymous", "excluded_status") if (files := log.left_out[reason])}
    for reason, files in reasons.items():
        database.view_rows(reason, files)
    statuses = database.frame(render("staging/statuses", reasons=reasons))
    anonymous = database.row(render("staging/anonymous_orders"))["orders"] if "anonymous" in reasons else 0
    return {
        "customers": counts.customers,
        "orders": counts.orders,
        "repeat_customers": counts.repeat_customers,
        "largest_customer_share": counts.largest[0] / counts.orders if counts.orders else 0,
        "anonymous_orders": anonymous,
        "anonymous_share": anonymous / (anonymous + counts.orders or 1),
        "statuses": {
            side: dict(statuses.filter(is_kept=side == "kept").select("status", "orders").iter_rows())
            for side in ("kept", "left_out")
        },
        "doubt": doubt_of_user_column(counts),
    }


def _file_facts(source: FileReport) -> dict[str, Any]:
    rejects = pl.read_csv(source.rejects, columns=["line", "problem"], glob=False) if source.rejects else pl.DataFrame()
    return {
        "path": str(source.path),
        "role": source.role,
        "counts": source.counts,
        "duplicate_of": source.duplicate_of and str(source.duplicate_of),
        "first_rejects": rejects.head(REJECTS_SHOWN).to_dicts(),
    }


def _profile_blanks(log: Log) -> dict[str, int]:
    if not (log.users and "profile" in log.has):
        return {}
    return pl.read_parquet(log.users, columns=["age_range", "gender"], glob=False).null_count().row(0, named=True)


def _pair_facts(log: Log) -> dict[str, int]:
    facts: dict[str, int] = {}
    if log.labelled:
        labels = pl.read_parquet(log.labelled, glob=False)["label"]
        facts |= {"labelled_pairs": len(labels), "positives": int(labels.sum())}
    if log.to_score:
        facts["pairs_to_score"] = pl.read_parquet(log.to_score, glob=False).height
    return facts


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items()) or "none"
