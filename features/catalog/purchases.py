"""A buyer's rhythm and spend: recency, frequency, tenure, gaps, baskets and returns."""

from collections.abc import Iterator
from functools import partial

from features.catalog.declaration import PAIR, USER, Feature, N, P, Summary, X, divide
from features.catalog.monthly import in_month, monthly

# Added to a buyer's tenure, so that one purchase yesterday is not a purchase every day.
PRIOR_DAYS = 30


def purchases() -> Iterator[Feature]:
    for subject in (USER, PAIR):
        days = Summary(subject, "purchase_days")
        yield from _rhythm(days)
        yield from _spend(days, Summary(subject, "returns"))
    yield from _orders(Summary(PAIR, "purchase_days"))
    yield from monthly(Summary(USER, "purchase_days"), "buy_days", "purchase days", in_month("1"))


def _rhythm(days: Summary) -> Iterator[Feature]:
    family = "rhythm"
    yield days.count("buy_days", family, "count(*)", f"bought on {N} days", type="integer")
    for window in (30, 90, 180, 365):
        count, meaning = f"count_if(ago < {window})", f"bought on {N} days in the last {window}"
        yield days.count(f"buy_days_{window}d", family, count, meaning, is_steady=window <= 90)
    for half_life in (14, 60, 180):
        decayed = f"sum(0.5 ** (ago / {half_life}))"
        meaning = f"{X} purchase days, their weight halving every {half_life} days"
        yield days.count(f"fading_buy_days_{half_life}d", family, decayed, meaning, is_steady=half_life <= 60)
    yield days.feature("recency_days", family, "min(ago)", f"last bought {N} days ago", type="integer")
    yield days.feature("tenure_days", family, "max(ago)", f"first bought {N} days ago")
    yield days.feature("gap_mean", family, "avg(gap)", f"buys every {N} days on average")
    yield days.feature("gap_std", family, "stddev_samp(gap)", f"gaps between purchases vary by {N} days")
    yield days.feature("gap_max", family, "max(gap)", f"at most {N} days between purchases")
    yield days.feature("gap_last", family, "arg_min(gap, ago)", f"{N} days between the last two purchases")

    feature = partial(days.subject.derived, inputs=("@buy_days", "@recency_days", "@tenure_days"))
    age = f"(@tenure_days + {PRIOR_DAYS})"
    yield feature("buy_rate", family, f"30 * @buy_days / {age}", f"buys on {X} days a month")
    yield feature("repeat_rate", family, f"30 * (@buy_days - 1) / {age}", f"comes back on {X} days a month")
    yield feature("silence", family, f"@recency_days / {age}", f"silent for {P} of their time as a customer")
    overdue = f"@recency_days * @buy_days / (@tenure_days - @recency_days + {PRIOR_DAYS})"
    yield feature("overdue", family, overdue, f"silent for {X} times their usual gap")


def _orders(days: Summary) -> Iterator[Feature]:
    """Models count a shop's order lines, but the reasons on a list speak of orders."""
    for suffix, recent in (("", "true"), ("_90d", "ago < 90")):
        count = f"sum(if({recent}, orders, 0))"
        yield days.count(f"orders{suffix}", "counts", count, f"{N} orders", "orders", is_intermediate=True)


def _spend(days: Summary, returns: Summary) -> Iterator[Feature]:
    family, subject = "spend", days.subject
    yield days.feature("basket_lines", family, "avg(lines)", f"{X} lines a basket", is_steady=True)
    yield days.feature("basket_units", family, "avg(quantity)", f"{N} units a basket", "quantity", is_steady=True)
    yield days.feature("basket_mean", family, "avg(amount)", f"spends {X} a basket", "amount", is_steady=True)
    yield days.feature("basket_max", family, "max(amount)", f"spent {X} on their largest basket", "amount")
    last = "arg_min(amount, ago)"
    yield days.feature("basket_last", family, last, f"spent {X} on their last basket", "amount", is_steady=True)
    fading = "exp(-ln(2) * ago / 180)"
    lately = divide(f"sum(amount * {fading})", f"sum(if(amount is null, 0, {fading}))")
    yield days.feature("basket_recent", family, lately, f"has lately spent {X} a basket", "amount", is_steady=True)
    price = divide("sum(amount)", "sum(quantity)")
    yield days.feature("unit_price", family, price, f"pays {X} a unit", "amount quantity", is_steady=True)

    for suffix, when, recent in (("", "", "true"), ("_90d", " in the last 90 days", "ago < 90")):
        total = f"sum(if({recent}, amount, null))"
        for rows, verb in ((days, "paid"), (returns, "returned")):
            meaning = f"{verb} {X}{when}"
            yield rows.count(verb + suffix, family, total, meaning, "amount", is_intermediate=True, type="double")
        # Rounded, since sums in another order differ in their last digits, and a full return must leave exactly 0.
        terms = (f"@paid{suffix}", f"@returned{suffix}")
        net, meaning = f"round({' - '.join(terms)}, 4) + 0.0", f"spent {X}{when}"
        yield subject.derived(f"spend{suffix}", family, net, meaning, inputs=terms, is_steady=bool(when), type="double")
    rate = f"30 * @spend / (@tenure_days + {PRIOR_DAYS})"
    yield subject.derived("spend_rate", family, rate, f"spends {X} a month", inputs=("@spend", "@tenure_days"))
    meaning = f"returned {P} of what they paid for"
    yield subject.ratio("returned_share", family, "@returned", "@paid", meaning, is_steady=True)
    yield returns.count("return_days", family, "count(*)", f"made returns on {N} days", "returns")
    yield returns.feature("last_return_days", family, "min(ago)", f"last made a return {N} days ago", "returns")
