"""How many customers bought: on each day, and in all."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from features.engine.database import render
from features.engine.workers import Workers
from features.schema import BUY
from features.staging.buckets import query_buckets
from features.staging.log import Log, OrderCounts

HANDFUL, NEARLY_ALL = 5, 0.9
# Fewer say nothing about the user column.
FEWEST_ORDERS = 30


@dataclass(frozen=True)
class Buyers:
    daily: dict[date, int]
    orders: OrderCounts | None


def count_buyers(buckets: Sequence[tuple[Path, ...]], workers: Workers, *, has_orders: bool) -> Buyers:
    days = query_buckets("Counting buyers", render("staging/daily_buyers", BUY=BUY), buckets, workers)
    daily = dict(days.group_by("day").sum().sort("day").iter_rows())
    if not has_orders:
        return Buyers(daily, None)
    counts = query_buckets(
        "Counting orders", render("staging/order_counts", BUY=BUY, HANDFUL=HANDFUL), buckets, workers
    )
    largest = counts["largest"].explode().drop_nulls().sort(descending=True).head(HANDFUL)
    return Buyers(daily, OrderCounts(**counts.drop("largest").sum().row(0, named=True), largest=tuple(largest)))


def doubt_of_user_column(log: Log) -> str | None:
    """Why the user column probably holds something other than customers, if it does."""
    if not (counts := log.orders) or counts.orders < FEWEST_ORDERS:
        return None
    if not counts.repeat_customers:
        sign = f"none of the {counts.customers:,} customers has two orders, as if it held the orders' own numbers"
    elif (held := sum(counts.largest)) >= NEARLY_ALL * counts.orders:
        sign = (
            f"{len(counts.largest)} of its {counts.customers:,} ids hold {held / counts.orders:.0%} of the "
            f"{counts.orders:,} orders, as cashiers or placeholders would"
        )
    else:
        return None
    return (
        f"The user column is probably wrong: {sign}. Under [events], map `user` to the customer's id or e-mail "
        "address, or list any placeholders in `anonymous_users`."
    )
