"""How widely: distinct items, brands, categories, merchants and visitors."""

from collections.abc import Iterator, Sequence

from features.catalog.declaration import MERCHANT, MONTHS, PAIR, USER, Feature, N, P, Summary, X, ratio
from features.catalog.monthly import monthly
from features.schema import ACTIONS, BUY, CLICK, FAVORITE

# `touched` has 8 bits for each action: the last day, the rest of month 0, months 1 to 5, and all before.
SPANS = MONTHS + 2
THINGS = {"item": "items", "category": "categories", "brand": "brands"}
VERBS = {"clicked": (CLICK, "click"), "bought": (BUY, ""), "favorited": (FAVORITE, "favorite")}


def diversity() -> Iterator[Feature]:
    for subject in (USER, PAIR, MERCHANT):
        for thing, noun in THINGS.items():
            yield from _distinct(Summary(subject, "touches", f"{thing}_id"), noun, thing)
    for subject in (USER, PAIR):
        rows = Summary(subject, "touches", "item_id")
        yield rows.count("items_1d", "recent", _count(spans=[0]), f"{N} items touched on the last day", "item")
        yield rows.count("items_30d", "recent", _count(spans=[0, 1]), f"{N} items touched in 30 days", "item")
        share = ratio("@items_bought", "@items")
        yield subject.feature("items_bought_share", "diversity", share, f"bought {P} of the items touched")
    for noun in ("items", "categories"):
        for whole, whose in (("merchant", "the"), ("user", "their")):
            share = ratio(f"pair_{noun}", f"{whole}_{noun}")
            yield PAIR.feature(f"{noun}_of_{whole}", "diversity", share, f"touched {P} of {whose} {noun}")
    yield from _merchants_of_a_user()
    yield from _visitors_of_a_merchant()


def _distinct(rows: Summary, noun: str, needs: str) -> Iterator[Feature]:
    yield rows.count(noun, "diversity", "count(*)", f"{N} {noun} touched", f"{needs} browsing")
    for verb, (action, action_needs) in VERBS.items():
        meaning = f"{N} {noun} {verb.replace('favorited', 'made a favourite')}"
        yield rows.count(f"{noun}_{verb}", "diversity", _count([action]), meaning, f"{needs} {action_needs}")


def _merchants_of_a_user() -> Iterator[Feature]:
    rows, items = Summary(USER, "relations"), Summary(USER, "bought_items")
    yield from _distinct(rows, "merchants", "merchant")
    yield rows.count("merchants_1d", "recent", _count(spans=[0]), f"{N} merchants touched on the last day", "merchant")
    meaning = f"bought from {N} merchants on the last day"
    yield rows.count("merchants_bought_1d", "recent", _count([BUY], [0]), meaning, "merchant")
    clicked_in = lambda month: _count([CLICK], [month + 1] if month else [0, 1])  # noqa: E731
    yield from monthly(rows, "merchants_clicked", "merchants clicked", clicked_in, "merchant click")
    share = ratio("@merchants_bought", "@merchants")
    yield USER.feature("merchants_bought_share", "diversity", share, f"bought from {P} of the merchants touched")

    meaning = f"bought again from {N} merchants"
    yield rows.count("repeat_merchants", "repeat", "count_if(buy_days > 1)", meaning, "merchant")
    share = ratio("@repeat_merchants", "@merchants_bought")
    yield USER.feature("repeat_share", "repeat", share, f"bought again from {P} of their merchants")

    clicked = ratio("@items_clicked", "@merchants_clicked")
    yield USER.feature(
        "items_clicked_per_merchant_mean", "merchant aggregates", clicked, f"{X} items clicked a merchant"
    )
    for summary, column, noun, needs in (
        (rows, "click_days", "click days", "merchant click"),
        (rows, "buy_days", "purchase days", "merchant"),
        (items, "items_bought", "items bought", "merchant item"),
    ):
        # Over the merchants where it happened at all. Sums of whole numbers do not depend on the rows' order.
        merchants, total = f"count_if({column} > 0)", f"sum({column})"
        spread = f"sqrt({merchants} * sum({column}::bigint * {column}) - {total} * {total})"
        for statistic, sql, meaning in (
            ("mean", ratio(total, merchants), f"{X} {noun} a merchant"),
            ("std", ratio(spread, merchants), f"{noun} vary by {X} between merchants"),
            ("max", f"max({column})", f"up to {N} {noun} at one merchant"),
        ):
            yield summary.feature(f"{column}_per_merchant_{statistic}", "merchant aggregates", sql, meaning, needs)


def _visitors_of_a_merchant() -> Iterator[Feature]:
    rows, family = Summary(MERCHANT, "visitors"), "penetration"
    yield rows.count("visitors", family, "sum(visitors)", f"{N} visitors", "browsing")
    last_day = "sum(visitors) filter (came_on_the_last_day)"
    yield rows.count("visitors_1d", family, last_day, f"{N} visitors on the last day", "browsing")
    yield rows.count("fans", family, "sum(visitors) filter (is_fan)", f"{N} visitors made a favourite", "favorite")
    again = "sum(visitors * came_again::int) / sum(visitors)"
    yield rows.feature("revisit_share", family, again, f"{P} of visitors came again", "browsing")
    yield MERCHANT.feature("conversion", family, ratio("@buyers", "@visitors"), f"{P} of visitors bought")
    yield MERCHANT.feature("events_per_visitor", family, ratio("@events", "@visitors"), f"{X} actions a visitor")
    depth = ratio("pair_events", "merchant_events_per_visitor")
    yield PAIR.feature("events_vs_visitors", family, depth, f"{X} times the actions of the average visitor")


def touched(actions: Sequence[int] = tuple(ACTIONS.values()), spans: Sequence[int] = range(SPANS)) -> str:
    """The SQL for whether a row saw one of `actions` in one of `spans`."""
    return f"touched & {sum(1 << (action * SPANS + span) for action in actions for span in spans)}::uinteger != 0"


def _count(actions: Sequence[int] = tuple(ACTIONS.values()), spans: Sequence[int] = range(SPANS)) -> str:
    return f"count_if({touched(actions, spans)})"
