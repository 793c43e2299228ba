"""How well a user and a merchant suit each other: shared brands and categories, and latent factors."""

from collections.abc import Iterator

from features.catalog.declaration import PAIR, Feature, P, Summary, X


def affinity() -> Iterator[Feature]:
    for thing, noun in (("brand", "brands"), ("category", "categories")):
        rows = Summary(PAIR, "overlap", thing, is_late=True)
        for statistic, words in (("sum", f"the {noun} sold"), ("max", f"the best-matching {thing}")):
            meaning = f"{X} purchases, weighted by market share, of {words}"
            yield rows.count(f"{thing}_match_{statistic}", "similarity", f"{statistic}(buys * share)", meaning, thing)

    meaning = f"{P} of buyers come back at the shops they use besides buying"
    yield Summary(PAIR, "other_merchants", is_late=True).feature(
        "peer_repeat_share", "similarity", "avg(share)", meaning
    )

    for matrix, verb, needs in (("visits", "visit", "browsing"), ("purchases", "buy from", "")):
        rows = Summary(PAIR, "taste", matrix, is_late=True)
        meaning = f"likeness of {X} between the other shops they {verb} and what is sold"
        yield rows.feature(f"{matrix}_cosine", "latent factors", "max(cosine)", meaning, needs, is_steady=True)
        meaning = f"they {verb} {X} other shops with customers like those"
        yield rows.count(f"{matrix}_dot", "latent factors", "max(dot)", meaning, needs)
