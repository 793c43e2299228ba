"""Who buys from a merchant, brand, category or item: how many, how loyal, and how like the pair's user."""

from collections.abc import Iterator

from features.catalog.declaration import MERCHANT, MONTH_DAYS, PAIR, Feature, N, P, Subject, Summary, X, divide
from features.staging.rollups import Rollup

ITEM = Subject("item", "item_id", "the item bought: %", "item")
BRAND = Subject("brand", "brand_id", "the brand bought: %", "brand")
CATEGORY = Subject("category", "category_id", "the category bought: %", "category")
BRAND_HERE = Subject("merchant_brand", "merchant_id, brand_id", "the brand here: %", "merchant brand")
CATEGORY_HERE = Subject("merchant_category", "merchant_id, category_id", "the category here: %", "merchant category")
SAME_GENDER = Subject("merchant_gender", "merchant_id, gender", "this merchant, same gender: %", "merchant profile")
SAME_AGE = Subject("merchant_age", "merchant_id, age_range", "this merchant, same age: %", "merchant profile")
# A share starts from this many imaginary buyers at the overall rate, so that 1 of 2 is not read as 50%.
PRIOR_BUYERS = 20


def buyers() -> Iterator[Feature]:
    for subject in (MERCHANT, BRAND, CATEGORY, ITEM, BRAND_HERE, CATEGORY_HERE):
        rows = _buyers_of(subject)
        yield from _penetration(rows, "penetration")
        yield from _repeat(rows, "repeat")
        yield from _per_buyer(rows, "buy_days", "purchase days", "user aggregates")
        if subject is not ITEM:
            yield from _per_buyer(rows, "buys", "purchases", "user aggregates")
    yield from _per_buyer(_buyers_of(MERCHANT), "items", "items", "user aggregates", "item")

    for subject in (SAME_GENDER, SAME_AGE):
        rows, family = _buyers_of(subject), "age and gender"
        yield from _penetration(rows, family)
        yield from _repeat(rows, family)
        yield from _per_buyer(rows, "buy_days", "purchase days", family)
        yield from _per_buyer(rows, "buys", "purchases", family)
        yield subject.ratio("buyers_share", family, "@buyers", "merchant_buyers", f"{P} of its buyers")

    family = "market share"
    for subject, dimension in ((BRAND_HERE, "brand"), (CATEGORY_HERE, "category")):
        for count, noun in (("buyers", "buyers"), ("sales", "purchases")):
            for of in ("merchant", dimension):
                meaning = f"{P} of the {of}'s {noun}"
                yield subject.ratio(f"{count}_of_{of}", family, f"@{count}", f"{of}_{count}", meaning)
    yield ITEM.ratio("buyers_of_merchant", family, "@buyers", "merchant_buyers", f"{P} of the merchant's buyers")


def similarity() -> Iterator[Feature]:
    for kind, noun in (("brand", "brands"), ("category", "categories")):
        inputs = ("merchant_buyers", f"merchant_{kind}_buyers")
        rows = Summary(PAIR, "overlap", kind, rollups=(Rollup("lines", (kind,)),), inputs=inputs)
        for statistic, words in (("sum", f"the {noun} sold"), ("max", f"the best-matching {kind}")):
            meaning = f"{X} purchases, weighted by market share, of {words}"
            yield rows.count(f"{kind}_match_{statistic}", "similarity", f"{statistic}(buys * share)", meaning)

    rows = Summary(PAIR, "other_merchants", carried="interactions", inputs=("merchant_repeat_share",))
    meaning = f"{P} of buyers come back at the shops they use besides buying"
    yield rows.feature("peer_repeat_share", "similarity", "avg(share)", meaning)

    for matrix, verb, needs in (("visits", "visit", "browsing"), ("purchases", "buy from", "")):
        rows = Summary(PAIR, "latent_similarity", matrix, carried="interactions", factors=f"factors_{matrix}")
        meaning = f"likeness of {X} between the other shops they {verb} and what is sold"
        yield rows.feature(f"{matrix}_cosine", "latent factors", "max(cosine)", meaning, needs, is_steady=True)
        meaning = f"they {verb} {X} other shops with customers like those"
        yield rows.count(f"{matrix}_dot", "latent factors", "max(dot)", meaning, needs)


def _buyers_of(subject: Subject) -> Summary:
    kinds = [subject.kinds, *[("merchant", "item")] * (subject is MERCHANT)]
    return Summary(subject, "buyers", rollups=tuple(Rollup("lines", one) for one in kinds))


def _penetration(rows: Summary, family: str) -> Iterator[Feature]:
    yield rows.count("buyers", family, "sum(buyers)", f"{N} buyers")
    yield rows.count("sales", family, "sum(buys)", f"{N} purchases", is_intermediate=True)
    newcomers = "sum(if(ago = 0, buyers_on_its_last_day, 0)) / sum(buyers)"
    yield rows.feature("newcomer_share", family, newcomers, f"{P} of buyers first bought on the last day")


def _repeat(rows: Summary, family: str) -> Iterator[Feature]:
    repeaters = "sum(repeaters)"
    yield rows.count("repeaters", family, repeaters, f"{N} buyers came back")
    yield rows.feature("repeat_share", family, _smoothed(repeaters, "sum(buyers)"), f"{P} of buyers came back")
    repeat_days = "(sum(buy_days) - sum(buyers)) / sum(buy_days)"
    yield rows.feature("repeat_day_ratio", family, repeat_days, f"{P} of purchase days were repeats")
    # The nearest thing to the label that the log can show: buyers who have had time to return, and did.
    settled = _smoothed("sum(settled_repeaters)", f"sum(if(ago >= {MONTH_DAYS}, buyers, 0))")
    yield rows.feature("settled_repeat_share", family, settled, f"{P} of buyers from over a month ago came back")


def _per_buyer(rows: Summary, column: str, noun: str, family: str, needs: str = "") -> Iterator[Feature]:
    total = f"sum({column})"
    spread = f"sqrt(sum(buyers) * sum({column}_squared) - {total} * {total}) / sum(buyers)"
    name = f"{column}_per_buyer"
    yield rows.feature(f"{name}_mean", family, f"{total} / sum(buyers)", f"{X} {noun} a buyer", needs)
    yield rows.feature(f"{name}_std", family, spread, f"{noun} vary by {X} between buyers", needs)
    if rows.subject is MERCHANT:
        yield rows.feature(f"{name}_max", family, f"max(most_{column})", f"up to {N} {noun} for one buyer", needs)


def _smoothed(part: str, total: str) -> str:
    overall = divide(*(f"sum({count}) over (partition by cutoff)" for count in (part, total)))
    return f"({part} + {PRIOR_BUYERS} * {overall}) / ({total} + {PRIOR_BUYERS})"
