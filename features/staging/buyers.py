"""How many customers bought: on each day, and in all."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from features.engine.cache import cached
from features.engine.workers import Workers
from features.staging.buckets import Bucket
from features.staging.log import Log
from features.staging.rollups import query_days

HANDFUL, NEARLY_ALL = 5, 0.9
# Fewer say nothing about the user column.
FEWEST_ORDERS = 30


@dataclass(frozen=True)
class OrderCounts:
    """Of a shop's whole log. An order is a purchase's number, customer and day or, without a number, its time."""

    orders: int
    customers: int
    repeat_customers: int
    # The orders of the few customers who have most, largest first.
    largest: tuple[int, ...]


def daily_buyers(buckets: Sequence[Bucket], has: frozenset[str], workers: Workers) -> dict[date, int]:
    def count(_: Path) -> dict[date, int]:
        days = query_days("Counting buyers", "staging/daily_buyers", {}, buckets, has, workers)
        return dict(days.group_by("day").sum().sort("day").iter_rows())

    return cached(buckets[0].segments[-1].rollups / "buyers", count, dict[date, int])


def count_orders(log: Log, workers: Workers) -> OrderCounts | None:
    """None for T-mall, whose log has no orders."""
    if "orders" not in log.has:
        return None
    counts = query_days("Counting orders", "staging/order_counts", {"HANDFUL": HANDFUL}, log.buckets, log.has, workers)
    largest = counts["largest"].explode().drop_nulls().sort(descending=True).head(HANDFUL)
    return OrderCounts(**counts.drop("largest").sum().row(0, named=True), largest=tuple(largest))


def doubt_of_user_column(counts: OrderCounts | None) -> str | None:
    """Why the user column probably holds something other than customers, if it does."""
    if not counts or counts.orders < FEWEST_ORDERS:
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
