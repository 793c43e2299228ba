"""Who buys from a merchant, brand, category or item, how many come back, and what share of the market they are."""

from collections.abc import Iterator

from features.catalog.declaration import (
    BRAND,
    CATEGORY,
    ITEM,
    MERCHANT,
    MERCHANT_AGE,
    MERCHANT_BRAND,
    MERCHANT_CATEGORY,
    MERCHANT_GENDER,
    Feature,
    N,
    P,
    Summary,
    X,
    ratio,
)

# A share starts from this many imaginary buyers at the overall rate, so that 1 of 2 is not read as 50%.
PRIOR_BUYERS = 20


def buyers() -> Iterator[Feature]:
    for subject in (MERCHANT, BRAND, CATEGORY, ITEM, MERCHANT_BRAND, MERCHANT_CATEGORY):
        rows = Summary(subject, "buyers")
        yield from _penetration(rows, "penetration")
        yield from _repeat(rows, "repeat")
        yield from _per_buyer(rows, "buy_days", "purchase days", "user aggregates")
        if subject is not ITEM:
            yield from _per_buyer(rows, "buys", "purchases", "user aggregates")
    yield from _per_buyer(Summary(MERCHANT, "buyers"), "items", "items", "user aggregates", "item")

    for subject in (MERCHANT_GENDER, MERCHANT_AGE):
        rows, family = Summary(subject, "buyers"), "age and gender"
        yield from _penetration(rows, family)
        yield from _repeat(rows, family)
        yield from _per_buyer(rows, "buy_days", "purchase days", family)
        yield from _per_buyer(rows, "buys", "purchases", family)
        yield subject.feature("buyers_share", family, ratio("@buyers", "merchant_buyers"), f"{P} of its buyers")

    for subject, thing in ((MERCHANT_BRAND, "brand"), (MERCHANT_CATEGORY, "category")):
        for count, noun in (("buyers", "buyers"), ("sales", "purchases")):
            for whole in ("merchant", thing):
                share, meaning = ratio(f"@{count}", f"{whole}_{count}"), f"{P} of the {whole}'s {noun}"
                yield subject.feature(f"{count}_of_{whole}", "market share", share, meaning)
    share = ratio("@buyers", "merchant_buyers")
    yield ITEM.feature("buyers_of_merchant", "market share", share, f"{P} of the merchant's buyers")


def _penetration(rows: Summary, family: str) -> Iterator[Feature]:
    yield rows.count("buyers", family, "sum(buyers)", f"{N} buyers")
    yield rows.count("sales", family, "sum(buyers * buys)", f"{N} purchases", is_ingredient=True)
    newcomers = "sum(buyers * is_newcomer::int) / sum(buyers)"
    yield rows.feature("newcomer_share", family, newcomers, f"{P} of buyers first bought on the last day")


def _repeat(rows: Summary, family: str) -> Iterator[Feature]:
    repeaters = "sum(buyers * (buy_days > 1)::int)"
    yield rows.count("repeaters", family, repeaters, f"{N} buyers came back")
    yield rows.feature("repeat_share", family, _smoothed(repeaters, "sum(buyers)"), f"{P} of buyers came back")
    repeat_days = "sum(buyers * (buy_days - 1)) / sum(buyers * buy_days)"
    yield rows.feature("repeat_day_ratio", family, repeat_days, f"{P} of purchase days were repeats")
    # The nearest thing to the label that the log can show: buyers who have had time to return, and did.
    settled = _smoothed("sum(buyers * (is_settled and buy_days > 1)::int)", "sum(buyers * is_settled::int)")
    yield rows.feature("settled_repeat_share", family, settled, f"{P} of buyers from over a month ago came back")


def _per_buyer(rows: Summary, column: str, noun: str, family: str, needs: str = "") -> Iterator[Feature]:
    total = f"sum(buyers * {column})"
    spread = f"sqrt(sum(buyers) * sum(buyers * {column} * {column}) - {total} * {total}) / sum(buyers)"
    name = f"{column}_per_buyer"
    yield rows.feature(f"{name}_mean", family, f"{total} / sum(buyers)", f"{X} {noun} a buyer", needs)
    yield rows.feature(f"{name}_std", family, spread, f"{noun} vary by {X} between buyers", needs)
    if rows.subject is MERCHANT:
        yield rows.feature(f"{name}_max", family, f"max({column})", f"up to {N} {noun} for one buyer", needs)


def _smoothed(part: str, whole: str) -> str:
    overall = ratio(f"sum({part}) over ()", f"sum({whole}) over ()")
    return f"({part} + {PRIOR_BUYERS} * {overall}) / ({whole} + {PRIOR_BUYERS})"
