"""A shop's order export: three years of customers who come, buy at their own pace and leave."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
import polars as pl
from numpy.random import Generator

from features.demo.market import Floats, Ints

FULL_CUSTOMERS, FULL_ITEMS, FEWEST_ITEMS = 1_200_000, 30_000, 200
FIRST_DAY, LAST_DAY = date(2022, 10, 1), date(2025, 9, 30)
DAY_SECONDS = 86_400
ORDERS_PER_CHUNK = 400_000
RETURNED_SHARE, LONGEST_RETURN_DAYS = 0.03, 21
CATEGORIES = [
    f"{room} {goods}"
    for room in ("Kitchen", "Garden", "Bathroom", "Bedroom", "Office", "Nursery", "Outdoor", "Dining")
    for goods in ("textiles", "lighting", "storage", "tools", "decor")
]
# From January, and from Monday.
MONTH_WEIGHTS = (0.85, 0.8, 0.9, 0.95, 1, 0.95, 0.9, 0.9, 1, 1.1, 1.5, 1.45)
WEEKDAY_WEIGHTS = (1.1, 1.05, 1, 1, 0.95, 0.85, 1.05)
MAPPING = """# Generated with the orders beside it.
[events]
path = "orders.csv"
user = "email"
time = "ordered_at"
order = "order"
item = "sku"
category = "category"
brand = "brand"
quantity = "quantity"
unit_price = "unit_price"
"""


@dataclass(frozen=True)
class Orders:
    """In the order of their times, which are seconds since FIRST_DAY."""

    customers: Ints
    seconds: Ints


def draw_order_lines(rng: Generator, scale: float) -> Iterator[pl.DataFrame]:
    """The export in pieces, oldest line first. A return is a negative line under its order's number."""
    customers = max(10, round(FULL_CUSTOMERS * scale))
    orders, items = _orders(rng, customers), _items(rng, max(FEWEST_ITEMS, round(FULL_ITEMS * min(scale, 1) ** 0.5)))
    tastes, basket_sizes = rng.integers(len(items), size=customers), rng.gamma(3, 1.43 / 3, customers)
    start, waiting = datetime.combine(FIRST_DAY, datetime.min.time()), list[pl.DataFrame]()
    for first in range(0, len(orders.seconds), ORDERS_PER_CHUNK):
        numbers = np.arange(first, min(first + ORDERS_PER_CHUNK, len(orders.seconds)))
        order = np.repeat(numbers, 1 + rng.poisson(basket_sizes[orders.customers[numbers]]))
        customer, size = orders.customers[order], len(order)
        # Half of all lines are near the customer's taste, and the rest follow the best sellers.
        favourite = (tastes[customer] + rng.geometric(0.15, size)) % len(items)
        popular = (len(items) * rng.random(size) ** 3).astype(int) * 7_919 % len(items)
        lines = pl.DataFrame(
            {
                "order": order,
                "customer": customer,
                "second": orders.seconds[order],
                "quantity": rng.geometric(0.7, size),
            }
        ).hstack(items[np.where(rng.random(size) < 0.5, favourite, popular)])
        returns = lines.filter(rng.random(size) < RETURNED_SHARE)
        delay = rng.integers(2 * DAY_SECONDS, LONGEST_RETURN_DAYS * DAY_SECONDS, len(returns))
        returns = returns.with_columns(second=pl.col("second") + delay, quantity=-pl.col("quantity"))
        lines, is_due = pl.concat([lines, *waiting, returns]), pl.col("second") <= orders.seconds[numbers[-1]]
        waiting = [lines.filter(~is_due)]
        yield (
            lines.filter(is_due)
            .sort("second", maintain_order=True)
            .select(
                pl.format("#{}", pl.col("order") + 1_001).alias("order"),
                (start + pl.duration(seconds="second")).dt.strftime("%F %T").alias("ordered_at"),
                pl.format("customer{}@example.com", "customer").alias("email"),
                *("sku", "category", "brand", "quantity", "unit_price"),
            )
        )


def _items(rng: Generator, count: int) -> pl.DataFrame:
    """Neighbours share a category."""
    return pl.DataFrame(
        {
            "sku": [f"SKU-{number:06}" for number in rng.permutation(count)],
            "category": np.array(CATEGORIES)[np.arange(count) * len(CATEGORIES) // count],
            "brand": [f"Brand {number + 1}" for number in (count / 40 * rng.random(count) ** 2).astype(int)],
            "unit_price": (rng.lognormal(2.8, 0.8, count).round() + 0.99).round(2),
        }
    )


def _orders(rng: Generator, customers: int) -> Orders:
    """Drawn on a clock from 0 to 1 that runs faster on busy days."""
    arrival = rng.random(customers) ** 0.9
    active = np.minimum(rng.exponential(0.4 * rng.gamma(2, 1, customers)), 1 - arrival)
    repeats = rng.poisson(rng.gamma(0.8, 10.3 / 0.8, customers) * active)
    again = np.repeat(np.arange(customers), repeats)
    clock = np.r_[arrival, arrival[again] + active[again] * rng.random(len(again))]
    by_time, passed = np.argsort(clock), np.r_[0, np.cumsum(_day_weights())]
    seconds = np.interp(clock[by_time], passed / passed[-1], np.arange(len(passed)) * DAY_SECONDS)
    return Orders(np.r_[np.arange(customers), again][by_time], seconds.astype(np.int64))


def _day_weights() -> Floats:
    days = pl.date_range(FIRST_DAY, LAST_DAY, eager=True).dt
    month, weekday, day = (part.to_numpy() for part in (days.month(), days.weekday(), days.day()))
    is_sale = (month == 11) & (day >= 24)
    return np.take(MONTH_WEIGHTS, month - 1) * np.take(WEEKDAY_WEIGHTS, weekday - 1) * np.where(is_sale, 2, 1)
