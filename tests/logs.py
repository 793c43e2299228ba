"""Small logs, written as users' files."""

from datetime import date, timedelta

import numpy as np
import polars as pl

SALE_DAY = date(2014, 11, 11)
CLICK, CART, BUY, FAVORITE = range(4)
EVENT = ("user_id", "item_id", "cat_id", "seller_id", "brand_id", "day", "action_type")


def random_tmall(seed, users=60, events=4_000):
    """Events, profiles and labelled pairs. Every pair buys on the sale day, and a few events come after it."""
    random = np.random.default_rng(seed)
    user, item = random.integers(users, size=events), random.zipf(1.3, events) % 200
    ago = np.where(random.random(events) < 0.3, 0, random.integers(-2, 200, events))
    log = pl.DataFrame({"user_id": user, "item_id": item, "ago": ago}).select(
        "user_id",
        "item_id",
        cat_id=pl.col("item_id") % 7,
        seller_id=pl.col("item_id") % 20,
        brand_id=pl.when(pl.col("item_id") % 11 != 0).then(pl.col("item_id") % 9),
        day=pl.lit(SALE_DAY) - pl.duration(days="ago"),
        action_type=random.choice(4, events, p=[0.55, 0.05, 0.3, 0.1]),
    )
    profiles = pl.DataFrame({"user_id": range(users)}).with_columns(
        age_range=pl.when(pl.col("user_id") % 13 != 0).then(pl.col("user_id") % 9),
        gender=pl.when(pl.col("user_id") % 17 != 0).then(pl.col("user_id") % 3),
    )
    bought = log.filter(action_type=BUY, day=SALE_DAY).select("user_id", merchant_id="seller_id")
    pairs = bought.unique(maintain_order=True)
    return log, profiles, pairs.with_columns(label=random.integers(2, size=len(pairs)))


def write_tmall(folder, log, profiles, pairs):
    folder.mkdir(parents=True, exist_ok=True)
    stamped = log.select(*EVENT[:5], pl.col("day").dt.strftime("%m%d").alias("time_stamp"), "action_type")
    stamped.write_csv(folder / "user_log_format1.csv")
    profiles.write_csv(folder / "user_info_format1.csv")
    pairs.write_csv(folder / "train_format1.csv")
    return folder


def random_orders(seed=0, customers=500, days=150):
    """One shop's order lines. Each customer has a rate of their own, so frequent buyers do come back more."""
    random = np.random.default_rng(seed)
    buys = random.random((customers, days)) < random.gamma(1, 0.025, (customers, 1))
    customer, day = np.nonzero(buys)
    return pl.DataFrame(
        {
            "customer": [f"{number:04}" for number in customer],
            "day": [date(2024, 1, 1) + timedelta(int(number)) for number in day],
            "quantity": random.integers(1, 5, len(day)),
            "amount": random.gamma(2, 20, len(day)).round(2),
        }
    ).with_columns(name=pl.format("=Name {}", "customer"))


def write_shop(folder, orders, more="[target]\nhorizon_days = 30\n"):
    """Returns the TOML. `more` goes at its end."""
    folder.mkdir(parents=True, exist_ok=True)
    orders.write_csv(folder / "orders.csv")
    mapping = 'path = "orders.csv"\nuser = "customer"\ntime = "day"\nquantity = "quantity"\namount = "amount"'
    (folder / "shop.toml").write_text(f"[events]\n{mapping}\n{more}")
    return folder / "shop.toml"
