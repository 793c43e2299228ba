"""How widely: distinct items, brands, categories, merchants and visitors."""

from collections.abc import Iterator, Sequence

from features.catalog.declaration import (
    MERCHANT,
    MONTH_DAYS,
    MONTHS,
    PAIR,
    USER,
    Feature,
    N,
    P,
    Subject,
    Summary,
    X,
    divide,
)
from features.catalog.monthly import monthly
from features.schema import ACTIONS, BUY, CLICK, FAVORITE

# `touched` has 8 bits for each action: whether it was done ever, on the last day, and in each month from the latest.
EVER, LAST_DAY, MONTH_0, SPANS = 0, 1, 2, MONTHS + 2
# One action's bits, for each day ago. The last is for all earlier days.
SPAN_BITS = [
    *(1 << EVER | (ago == 0) << LAST_DAY | 1 << MONTH_0 + ago // MONTH_DAYS for ago in range(MONTHS * MONTH_DAYS)),
    1 << EVER,
]
DIMENSIONS = {"item": "items", "category": "categories", "brand": "brands"}
VERBS = {"clicked": (CLICK, "click"), "bought": (BUY, ""), "favorited": (FAVORITE, "favorite")}


def breadth() -> Iterator[Feature]:
    for subject in (USER, PAIR, MERCHANT):
        for kind, noun in DIMENSIONS.items():
            yield from _distinct(_touches(subject, kind), noun, kind)
    for subject in (USER, PAIR):
        rows = _touches(subject, "item")
        yield rows.count("items_1d", "recent", _count(span=LAST_DAY), f"{N} items touched on the last day", "item")
        yield rows.count("items_30d", "recent", _count(span=MONTH_0), f"{N} items touched in 30 days", "item")
        meaning = f"bought {P} of the items touched"
        yield subject.ratio("items_bought_share", "diversity", "@items_bought", "@items", meaning)
    for noun in ("items", "categories"):
        for of, whose in (("merchant", "the"), ("user", "their")):
            yield PAIR.ratio(
                f"{noun}_of_{of}", "diversity", f"@{noun}", f"{of}_{noun}", f"touched {P} of {whose} {noun}"
            )
    yield from _merchants_of_a_user()
    yield from _visitors_of_a_merchant()


def _touches(subject: Subject, kind: str) -> Summary:
    return Summary(subject, "touches", kind, regroup="bit_or(touched) as touched")


def _distinct(rows: Summary, noun: str, needs: str) -> Iterator[Feature]:
    yield rows.count(noun, "diversity", _count(), f"{N} {noun} touched", f"{needs} browsing")
    for verb, (action, action_needs) in VERBS.items():
        meaning = f"{N} {noun} {verb.replace('favorited', 'made a favourite')}"
        yield rows.count(f"{noun}_{verb}", "diversity", _count([action]), meaning, f"{needs} {action_needs}")


def _merchants_of_a_user() -> Iterator[Feature]:
    rows, items = Summary(USER, "user_merchants"), Summary(USER, "merchant_items")
    yield from _distinct(rows, "merchants", "merchant")
    yield rows.count(
        "merchants_1d", "recent", _count(span=LAST_DAY), f"{N} merchants touched on the last day", "merchant"
    )
    meaning = f"bought from {N} merchants on the last day"
    yield rows.count("merchants_bought_1d", "recent", _count([BUY], LAST_DAY), meaning, "merchant")
    clicked_in = lambda month: _count([CLICK], MONTH_0 + month)  # noqa: E731
    yield from monthly(rows, "merchants_clicked", "merchants clicked", clicked_in, "merchant click")
    meaning = f"bought from {P} of the merchants touched"
    yield USER.ratio("merchants_bought_share", "diversity", "@merchants_bought", "@merchants", meaning)

    meaning = f"bought again from {N} merchants"
    yield rows.count("repeat_merchants", "repeat", "count_if(buy_days > 1)", meaning, "merchant")
    meaning = f"bought again from {P} of their merchants"
    yield USER.ratio("repeat_share", "repeat", "@repeat_merchants", "@merchants_bought", meaning)

    family, meaning = "merchant aggregates", f"{X} items clicked a merchant"
    yield USER.ratio("items_clicked_per_merchant_mean", family, "@items_clicked", "@merchants_clicked", meaning)
    for summary, column, noun, needs in (
        (rows, "click_days", "click days", "merchant click"),
        (rows, "buy_days", "purchase days", "merchant"),
        (items, "items_bought", "items bought", "merchant item"),
    ):
        # Over the merchants where it happened at all. Sums of whole numbers do not depend on the rows' order.
        merchants, total = f"count_if({column} > 0)", f"sum({column})"
        spread = f"sqrt({merchants} * sum({column}::bigint * {column}) - {total} * {total})"
        for statistic, sql, meaning in (
            ("mean", divide(total, merchants), f"{X} {noun} a merchant"),
            ("std", divide(spread, merchants), f"{noun} vary by {X} between merchants"),
            ("max", f"max({column})", f"up to {N} {noun} at one merchant"),
        ):
            yield summary.feature(f"{column}_per_merchant_{statistic}", family, sql, meaning, needs)


def _visitors_of_a_merchant() -> Iterator[Feature]:
    rows, family = Summary(MERCHANT, "visitors"), "penetration"
    yield rows.count("visitors", family, "sum(visitors)", f"{N} visitors", "browsing")
    yield MERCHANT.derived("visitors_1d", family, "@days_1d", f"{N} visitors on the last day", inputs=["@days_1d"])
    yield rows.count("fans", family, "sum(fans)", f"{N} visitors made a favourite", "favorite")
    again = "coalesce(sum(returners), 0) / sum(visitors)"
    yield rows.feature("revisit_share", family, again, f"{P} of visitors came again", "browsing")
    yield MERCHANT.ratio("conversion", family, "@buyers", "@visitors", f"{P} of visitors bought")
    yield MERCHANT.ratio("events_per_visitor", family, "@events", "@visitors", f"{X} actions a visitor")
    meaning = f"{X} times the actions of the average visitor"
    yield PAIR.ratio("events_vs_visitors", family, "@events", "merchant_events_per_visitor", meaning)


def _count(actions: Sequence[int] = tuple(ACTIONS.values()), span: int = EVER) -> str:
    """The SQL for how many rows saw one of `actions` in the span."""
    return f"count_if(touched & {sum(1 << (action * SPANS + span) for action in actions)}::uinteger != 0)"
