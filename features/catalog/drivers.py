"""The few features whose effect on buying again is well known: recency, frequency, spend, breadth and loyalty.

With few labels, hundreds of weak features drown these. So the models trust them more, and only in this direction.
"""

_OF_THE_BUYER = {
    "recency_days": -1,
    "last_seen_days": -1,
    **dict.fromkeys(["fading_days_7d", "fading_days_30d", "fading_buy_days_14d", "fading_buy_days_60d"], 1),
    **dict.fromkeys(["buy_days", "buys", "spend_rate", "items", "items_bought", "categories"], 1),
}
_OF_THE_MERCHANT = ("repeat_share", "repeat_day_ratio", "buys_per_buyer_mean", "gender_buys_per_buyer_mean")
_OF_LOYALTY = {f"merchant_{name}": 1 for name in _OF_THE_MERCHANT} | {"user_repeat_share": 1}


def drivers(features: tuple[str, ...]) -> dict[str, int]:
    """1 where more means likelier, -1 where it means less likely. In a single shop, the user is the pair."""
    buyer = "pair" if any(name.startswith("pair_") for name in features) else "user"
    return {f"{buyer}_{name}": direction for name, direction in _OF_THE_BUYER.items()} | _OF_LOYALTY
