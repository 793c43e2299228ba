"""The few themes that a model's features fall into, each told by a fact that a shop can check in its own system."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

from features.catalog import ALL_FEATURES

# A pair's values, by column. One that the table lacks is None.
Facts = defaultdict[str, Any]
# No model reads these, so a table to score has them only if they are asked for.
ORDER_COUNTS = ("pair_orders", "pair_orders_90d")
OWN = "own "
# Fewer say nothing of an item or a merchant.
FEWEST_BUYERS = 10
_OWN = (
    "last_seen_days",
    "items_bought",
    "categories_bought",
    "clicks",
    "carts",
    "favorites",
    "season_buy_days",
    "basket_lines",
)
_ALWAYS = (
    *("cutoff", "gender", "age_range", "buys", "item_id", "brand_id", "category_id", "item_buyers", "item_repeaters"),
    *("pair_recency_days", "pair_gap_median", "pair_tenure_days", "pair_buy_days", "pair_spend", "pair_returned_share"),
    *ORDER_COUNTS,
)
_OF_A_MARKETPLACE = (
    *("clicks", "carts", "favorites", "merchant_buys", "merchant_buyers", "merchant_repeaters"),
    *("user_buys", "user_merchants_bought", "user_repeat_merchants"),
)
_AGES = dict(
    enumerate(("under 18", "18 to 24", "25 to 29", "30 to 34", "35 to 39", "40 to 49", *["50 or over"] * 2), 1)
)


@dataclass(frozen=True)
class Theme:
    # Matches the start of its features' names.
    features: str
    # Blank where the fact is unknown.
    say: Callable[[Facts], str]


def counted(number: float, noun: str, plural: str = "") -> str:
    """Such as "1 order" or "1,200 orders"."""
    return f"1 {noun}" if round(number) == 1 else f"{number:,.0f} {plural or noun + 's'}"


def _timing(facts: Facts) -> str:
    if (days := facts["pair_recency_days"]) is None:
        return "has never ordered"
    when = f"{counted(days, 'day')} ago" if days else f"on {facts['cutoff']}"
    gap = facts["pair_gap_median"]
    if facts["pair_buy_days"] == 2 and gap:
        return f"last ordered {when}, {counted(gap, 'day')} after the first time"
    usual = "day" if not gap or round(gap) == 1 else f"{gap:,.0f}" + " days" * (not days)
    return f"last ordered {when}" + (f"; usually every {usual}" if gap else "")


def _frequency(facts: Facts) -> str:
    if not facts["pair_buy_days"]:
        return ""
    if not (orders := facts["pair_orders"]):
        return f"{counted(facts['buys'], 'purchase')} on {counted(facts['pair_buy_days'], 'day')}"
    first, lately = facts["cutoff"] - timedelta(facts["pair_tenure_days"]), facts["pair_orders_90d"]
    if facts["pair_buy_days"] == 1:
        return f"{counted(orders, 'order')}, on {first}"
    how_many = "none" if not lately else "all" if lately == orders else f"{lately:,.0f}"
    return f"{orders:,.0f} orders since {first}, {how_many} in the last 90 days"


def _spend(facts: Facts) -> str:
    if (spend := facts["pair_spend"]) is None:
        lines = _own(facts, "basket_lines")
        return f"{lines:.1f} order lines on a day that they buy" if lines else ""
    orders = facts["pair_orders"] or 0
    return f"has spent {spend:,.2f}" + (f", or {spend / orders:,.2f} an order" if orders > 1 else "")


def _returns(facts: Facts) -> str:
    share = facts["pair_returned_share"]
    return "" if share is None else f"has returned {share:.1%} of what they paid for" if share else "has made no return"


def _season(facts: Facts) -> str:
    if (days := _own(facts, "season_buy_days")) is None:
        return ""
    return f"{'ordered on ' + counted(days, 'day') if days else 'no order'} in the coming season of earlier years"


def _range(facts: Facts) -> str:
    items, categories = _own(facts, "items_bought"), _own(facts, "categories_bought")
    what = [counted(items, "item", "different items")] if items else []
    what += [f"from {counted(categories, 'category', 'categories')}"] if categories else []
    return f"has bought {' '.join(what)}" if what else ""


def _browsing(facts: Facts) -> str:
    nouns = {"clicks": ("click",), "carts": ("add to the cart", "adds to the cart"), "favorites": ("favourite",)}
    counts = {action: count for action in nouns if (count := _own(facts, action)) is not None}
    done = [counted(count, *nouns[action]) for action, count in counts.items() if count]
    seen = f"; last active {counted(days, 'day')} ago" if done and (days := _own(facts, "last_seen_days")) else ""
    return ", ".join(done) + seen or ("has not browsed" if counts else "")


def _product(facts: Facts) -> str:
    named = [
        f"{kind} {facts[f'{kind}_id']}" for kind in ("item", "brand", "category") if facts[f"{kind}_id"] is not None
    ]
    if not named:
        return ""
    words = f"last bought {named[0]}" + (f" ({', '.join(named[1:])})" if named[1:] else "")
    buyers, repeaters = facts["item_buyers"], facts["item_repeaters"]
    if buyers and buyers >= FEWEST_BUYERS and repeaters is not None:
        return f"{words}, which {repeaters:,.0f} of its {buyers:,.0f} buyers bought again"
    return words


def _merchant(facts: Facts) -> str:
    if (buyers := facts["merchant_buyers"] or 0) >= FEWEST_BUYERS and facts["merchant_repeaters"] is not None:
        return f"{facts['merchant_repeaters']:,.0f} of this merchant's {counted(buyers, 'buyer')} came back"
    return f"this merchant has had {counted(buys, 'purchase')}" if (buys := facts["merchant_buys"]) else ""


def _elsewhere(facts: Facts) -> str:
    if (merchants := facts["user_merchants_bought"]) and (again := facts["user_repeat_merchants"]) is not None:
        return (
            f"has bought from {counted(merchants, 'merchant')}, and gone back to {f'{again:,.0f}' if again else 'none'}"
        )
    return f"{counted(buys, 'purchase')} at all merchants together" if (buys := facts["user_buys"]) else ""


def _profile(facts: Facts) -> str:
    gender, age = {0: "female", 1: "male"}.get(facts["gender"]), _AGES.get(facts["age_range"])
    return ", ".join(filter(None, [gender, age and f"aged {age}"])) or "age and gender are unknown"


def _own(facts: Facts, name: str) -> Any:
    """`fact_columns` keeps each count under one of these names."""
    return next((facts[one] for one in (f"pair_{name}", f"user_{name}", name) if facts[one] is not None), None)


# A feature belongs to the first that matches it.
THEMES = {
    "profile": Theme("gender|age_range|merchant_(gender|age)_", _profile),
    "product": Theme("(merchant_|user_)?(item|brand|category)_", _product),
    "merchant": Theme("merchant_|lookalike_", _merchant),
    "elsewhere": Theme("user_|pair_.*(_match_|peer_|_cosine|_dot|_of_user)", _elsewhere),
    "returns": Theme("pair_.*return", _returns),
    "season": Theme("pair_(season|anniversary)_", _season),
    # A count over the last few weeks says how lately they bought, more than how often.
    "timing": Theme("pair_(recency|silence|overdue|gap_|due_|month_due_|(fading_)?buy.*_(1|7|14|30|60)d)", _timing),
    "spend": Theme("pair_(basket_|unit_price|spend)", _spend),
    "range": Theme("pair_(items|categories|brands)_bought$", _range),
    "frequency": Theme("pair_(buy(?!s_share)|fading_buy|repeat_|tenure_|limits_)", _frequency),
    "browsing": Theme("pair_", _browsing),
}
# What the classic recipe's features, whose names say no subject, mostly follow.
_CLASSIC = {
    **{action: f"pair_{action}" for action in ("clicks", "carts", "buys", "favorites")},
    **{f"{kind}_vitality": "user_buys" for kind in ("category", "brand")},
    **{f"{kind}_popularity": "merchant_buys" for kind in ("category", "brand")},
}


def theme_of(feature: str, *, has_merchants: bool) -> str:
    """A column of the user's is a theme of its own."""
    if feature not in ALL_FEATURES:
        return OWN + feature
    name = _CLASSIC.get(feature, feature)
    if not has_merchants:
        # In a single shop, the user is the pair.
        name = re.sub("^user_(?!brand_|category_)", "pair_", name)
    return next(theme for theme, declared in THEMES.items() if re.match(declared.features, name))


def teller(theme: str, own_meanings: Mapping[str, str]) -> Callable[[Facts], str]:
    return (
        THEMES[theme].say
        if theme in THEMES
        else partial(_own_column, name := theme.removeprefix(OWN), own_meanings[name])
    )


def _own_column(name: str, meaning: str, facts: Facts) -> str:
    value = facts[name]
    if isinstance(value, float):
        value = (
            f"{value:,.0f}"
            if value.is_integer() or abs(value) >= 1000
            else f"{value:,.2f}"
            if abs(value) >= 1
            else f"{value:.2g}"
        )
    return f"{meaning}: {'blank' if value is None else value}"


def fact_columns(*, has_merchants: bool) -> tuple[str, ...]:
    """Those of a feature table that the themes tell of."""
    if has_merchants:
        return (*_ALWAYS, *_OF_A_MARKETPLACE, *(f"pair_{name}" for name in _OWN))
    return (*_ALWAYS, *(f"user_{name}" for name in _OWN))
