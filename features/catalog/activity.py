"""How much was done, and when: counts, recent windows, and the classic recipe's ratios of them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from features.catalog.declaration import MERCHANT, PAIR, USER, WINDOWS, Feature, N, P, Subject, Summary, X, divide
from features.catalog.monthly import in_month, monthly
from features.schema import ACTIONS

USER_BRAND = Subject("user_brand", "user_id, brand_id", "% with the brand bought", "brand")
USER_CATEGORY = Subject("user_category", "user_id, category_id", "% in the category bought", "category")
ACTION_CODES = {f"{action}s": code for action, code in ACTIONS.items()}
# A column of the activity rows: its name in words, and what the log must have for it to tell anything.
COUNTS = {
    "events": ("actions", "browsing"),
    "clicks": ("clicks", "click"),
    "carts": ("adds to the cart", "cart"),
    "buys": ("purchases", ""),
    "favorites": ("favourites", "favorite"),
    "days": ("visits", "browsing"),
}


def classic() -> Iterator[Feature]:
    for name, words in (("gender", "gender"), ("age_range", "age group")):
        yield Feature(name, "age and gender", name, f"{words} code {N}", needs="profile", type="integer")
    for action in ACTION_CODES:
        count, meaning = f"pair_{action}", f"{N} {COUNTS[action][0]} at this merchant"
        yield Feature(action, "classic", count, meaning, inputs=(count,), is_intermediate=True, type="bigint")

    for subject, quality in ((USER, "vitality"), (MERCHANT, "popularity")):
        totals = {action: f"{subject.name}_{action}" for action in ACTION_CODES}
        weighted = " + ".join(f"$weight_{action} * {total}" for action, total in totals.items())
        for kind, plural in (("category", "categories"), ("brand", "brands")):
            sql, inputs = f"coalesce({divide(weighted, f'@{plural}')}, 0)", (*totals.values(), f"@{plural}")
            feature = subject.derived("", "classic", sql, f"{X} weighted actions a {kind}", inputs=inputs)
            yield replace(feature, name=f"{kind}_{quality}", type="double")

        passed = " + ".join(f"coalesce(@{one} > ${subject.name}_limit_{one}::bigint, false)::int" for one in totals)
        meaning = f"{N} limits for click farming passed"
        yield subject.derived("limits_passed", "click farming", passed, meaning, inputs=list(totals.values()))


def activity() -> Iterator[Feature]:
    for subject in (USER, PAIR, MERCHANT):
        rows = Summary(subject, "activity")
        yield from _totals(rows)
        yield from _recent(rows)
        yield from monthly(rows, "events", "actions", in_month("events"), "browsing", each_month=subject is PAIR)
    for subject in (USER, PAIR):
        yield from _timing(Summary(subject, "activity"))
    yield from monthly(Summary(PAIR, "activity"), "days", "visits", in_month("days"), "browsing")
    yield from monthly(Summary(MERCHANT, "activity"), "buys", "purchases", in_month("buys"))
    yield from _interest(USER_BRAND, "buys")
    yield from _interest(USER_CATEGORY, "events", "buys")
    yield from (_share_of_user(PAIR, column) for column in ("events", "buys", "days"))


def _totals(rows: Summary) -> Iterator[Feature]:
    for column, (noun, needs) in COUNTS.items():
        yield rows.count(column, "counts", f"sum({column})", f"{N} {noun}", needs, type="bigint")
    ratio = partial(rows.subject.ratio, is_steady=True)
    for column in ("clicks", "buys", "favorites"):
        yield ratio(f"{column}_share", "counts", f"@{column}", "@events", f"{P} of actions are {COUNTS[column][0]}")
    yield ratio("events_per_day", "counts", "@events", "@days", f"{X} actions a visit")


def _recent(rows: Summary) -> Iterator[Feature]:
    for days, when in WINDOWS.items():
        for column in ("clicks", "buys", "favorites", "days"):
            noun, needs = COUNTS[column]
            name, count = f"{column}_{days}d", f"sum(if(ago < {days}, {column}, 0))"
            # One day's count follows the weekday, so it would look like drift.
            yield rows.count(name, "recent", count, f"{N} {noun} {when}", needs, is_steady=days > 1)
            if column in ("clicks", "buys"):
                yield rows.subject.ratio(
                    f"{name}_share", "recent", f"@{name}", f"@{column}", f"{P} of {noun} came {when}"
                )


def _timing(rows: Summary) -> Iterator[Feature]:
    yield rows.feature("first_seen_days", "recent", "max(ago)", f"first seen {N} days ago", "browsing")
    yield rows.feature("last_seen_days", "recent", "min(ago)", f"last seen {N} days ago", "browsing")
    before = "min(nullif(ago, 0))"
    yield rows.feature("seen_before_days", "recent", before, f"seen {N} days before the last day", "browsing")
    for half_life in (7, 30):
        meaning = f"{X} visits, their weight halving every {half_life} days"
        decayed = f"sum(0.5 ** (ago / {half_life}))"
        yield rows.count(f"fading_days_{half_life}d", "recent", decayed, meaning, "browsing", is_steady=True)


def _interest(subject: Subject, *columns: str) -> Iterator[Feature]:
    rows = Summary(subject, "interest")
    for column in columns:
        noun, needs = COUNTS[column]
        yield rows.count(column, "counts", f"sum({column})", f"{N} {noun}", needs)
        yield _share_of_user(subject, column)


def _share_of_user(subject: Subject, column: str) -> Feature:
    meaning = f"{P} of their {COUNTS[column][0]} were"
    return subject.ratio(f"{column}_of_user", "counts", f"@{column}", f"user_{column}", meaning)
