"""The few features that are well known to bear on buying again: recency, frequency, spend, breadth and loyalty.

With few labels, hundreds of weak features drown these, so the linear model shrinks them less. Their direction is
left to the data: for goods bought on a cycle, the chance rises with the days since the last purchase.
"""

_OF_THE_BUYER = (
    *("recency_days", "last_seen_days"),
    *("fading_days_7d", "fading_days_30d", "fading_buy_days_14d", "fading_buy_days_60d"),
    *("buy_days", "buys", "spend_rate", "items", "items_bought", "categories"),
)
_OF_THE_MERCHANT = ("repeat_share", "repeat_day_ratio", "buys_per_buyer_mean", "gender_buys_per_buyer_mean")


def drivers(features: tuple[str, ...]) -> set[str]:
    """In a single shop, the user is the pair."""
    buyer = "pair" if any(name.startswith("pair_") for name in features) else "user"
    loyalty = (*(f"merchant_{name}" for name in _OF_THE_MERCHANT), "user_repeat_share")
    return {*(f"{buyer}_{name}" for name in _OF_THE_BUYER), *loyalty}
