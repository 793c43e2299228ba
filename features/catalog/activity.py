"""How much was done, and when: counts, ratios and recent windows."""

from collections.abc import Iterator

from features.catalog.declaration import (
    MERCHANT,
    PAIR,
    USER,
    USER_BRAND,
    USER_CATEGORY,
    WINDOWS,
    Feature,
    N,
    P,
    Subject,
    Summary,
    X,
    ratio,
)
from features.catalog.monthly import in_month, monthly

# A column of the activity rows: its name in words, and what the log must have for it to tell anything.
COUNTS = {
    "events": ("actions", "browsing"),
    "clicks": ("clicks", "click"),
    "carts": ("adds to the cart", "cart"),
    "buys": ("purchases", ""),
    "favorites": ("favourites", "favorite"),
    "days": ("visits", "browsing"),
}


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

    for column in ("events", "buys", "days"):
        noun, needs = COUNTS[column]
        share = ratio(f"pair_{column}", f"user_{column}")
        yield PAIR.feature(f"{column}_of_user", "counts", share, f"{P} of their {noun} were", needs)


def _totals(rows: Summary) -> Iterator[Feature]:
    for column, (noun, needs) in COUNTS.items():
        yield rows.count(column, "counts", f"sum({column})", f"{N} {noun}", needs, type="bigint")
    feature = rows.subject.feature
    for column in ("clicks", "buys", "favorites"):
        noun, needs = COUNTS[column]
        share = ratio(f"@{column}", "@events")
        yield feature(f"{column}_share", "counts", share, f"{P} of actions are {noun}", needs, is_steady=True)
    yield feature("events_per_day", "counts", ratio("@events", "@days"), f"{X} actions a visit", is_steady=True)


def _recent(rows: Summary) -> Iterator[Feature]:
    for days, when in WINDOWS.items():
        for column in ("clicks", "buys", "favorites", "days"):
            noun, needs = COUNTS[column]
            name, count = f"{column}_{days}d", f"sum(if(ago < {days}, {column}, 0))"
            # One day's count follows the weekday, so it would look like drift.
            yield rows.count(name, "recent", count, f"{N} {noun} {when}", needs, is_steady=days > 1)
            if column in ("clicks", "buys"):
                share = ratio(f"@{name}", f"@{column}")
                yield rows.subject.feature(f"{name}_share", "recent", share, f"{P} of {noun} came {when}", needs)


def _timing(rows: Summary) -> Iterator[Feature]:
    yield rows.feature("first_seen_days", "recent", "max(ago)", f"first seen {N} days ago", "browsing")
    yield rows.feature("last_seen_days", "recent", "min(ago)", f"last seen {N} days ago", "browsing")
    before = "min(nullif(ago, 0))"
    yield rows.feature("seen_before_days", "recent", before, f"seen {N} days before the last day", "browsing")
    for half_life in (7, 30):
        meaning = f"{X} visits, their weight halving every {half_life} days"
        fading = f"sum(0.5 ** (ago / {half_life}))"
        yield rows.count(f"fading_days_{half_life}d", "recent", fading, meaning, "browsing", is_steady=True)


def _interest(subject: Subject, *columns: str) -> Iterator[Feature]:
    rows = Summary(subject, "interest")
    for column in columns:
        noun, needs = COUNTS[column]
        yield rows.count(column, "counts", f"sum({column})", f"{N} {noun}", needs)
        share = ratio(f"@{column}", f"user_{column}")
        yield subject.feature(f"{column}_of_user", "counts", share, f"{P} of their {noun} were", needs)
