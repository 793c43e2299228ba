"""When a shop's buyer is due: by their usual gap, by the month and by the year. T-mall's log is too short to tell."""

from collections.abc import Iterator
from functools import partial

from features.catalog.declaration import PAIR, USER, Feature, N, P, Summary, X

FAMILY, NEEDS = "cycle", "orders"
# A purchase this many days from the middle of the horizon, in an earlier year, counts half.
SEASON_DAYS = 35


def cycle() -> Iterator[Feature]:
    for subject in (USER, PAIR):
        yield from _gaps(Summary(subject, "purchase_days"))
        yield from _seasons(Summary(subject, "purchase_days"))


def trade() -> Iterator[Feature]:
    """The same for all rows of a cutoff, so they rank nobody. features/cohorts/trade.py counts them."""
    for name, meaning in (
        ("shop_age_days", f"the log is {N} days old"),
        ("shop_buy_days_365d", f"all customers together bought on {N} days in the last 365"),
        ("shop_recent_share", f"the last horizon had {P} of the usual buyers"),
        ("shop_season_share", f"a year ago, the days of the horizon had {P} of the usual buyers, growth aside"),
        ("shop_open_share", f"{P} of the horizon lies outside a long yearly closure"),
    ):
        sql = f"(${name}::double[])[list_position($cutoffs::date[], cutoff)]"
        yield Feature(name, "trade", sql, meaning, needs=NEEDS, is_intermediate=True)


def _gaps(days: Summary) -> Iterator[Feature]:
    subject = days.subject
    yield days.feature("gap_median", FAMILY, "median(gap)", f"usually buys every {N} days", NEEDS)
    yield subject.ratio("gap_spread", FAMILY, "@gap_std", "@gap_mean", f"gaps vary by {P} of their mean", needs=NEEDS)
    feature = partial(subject.derived, needs=NEEDS, inputs=("@recency_days", "@gap_median"))
    yield feature("due_days", FAMILY, "@gap_median - @recency_days", f"their usual gap has {N} days left to run")
    # A monthly renewal follows the calendar, and no gap in days.
    renewal = "date_diff('day', cutoff, cutoff - @recency_days + interval 1 month)"
    meaning = f"a month since their last purchase has {N} days left to run"
    yield feature("month_due_days", FAMILY, f"greatest({renewal}, 0)", meaning)


def _seasons(days: Summary) -> Iterator[Feature]:
    count = "count_if(ago % 365 >= 365 - $horizon_days)"
    yield days.count("season_buy_days", FAMILY, count, f"bought on {N} of the coming days in earlier years", NEEDS)
    to_middle = "(ago + $horizon_days / 2)"
    apart = f"(({to_middle}::integer + 182) % 365 - 182) / {SEASON_DAYS}"
    weight = f"sum(if({to_middle} > 182, exp(-ln(2) * {apart} * {apart}), 0))"
    yield days.count("season_weight", FAMILY, weight, f"bought on {X} days around this time in earlier years", NEEDS)
    meaning = f"{P} of their purchase days were around this time in earlier years"
    yield days.subject.ratio("season_share", FAMILY, "@season_weight", "@buy_days", meaning)
    meaning = f"a purchase has its anniversary in {N} days"
    yield days.feature("anniversary_days", FAMILY, "min(365 - ago % 365)", meaning, NEEDS)
