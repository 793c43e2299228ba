"""The classic recipe's ten features, and the click-farming flags."""

from collections.abc import Iterator

from features.catalog.activity import COUNTS
from features.catalog.declaration import ACTION_CODES, MERCHANT, USER, Feature, N, X, ratio

CLASSIC = (
    "gender",
    "age_range",
    *ACTION_CODES,
    "category_vitality",
    "brand_vitality",
    "category_popularity",
    "brand_popularity",
)


def classic() -> Iterator[Feature]:
    for name, words in (("gender", "gender"), ("age_range", "age group")):
        yield Feature(name, "age and gender", name, f"{words} code {N}", needs="profile", type="integer")
    for action in ACTION_CODES:
        meaning = f"{N} {COUNTS[action][0]} at this merchant"
        yield Feature(action, "classic", f"pair_{action}", meaning, is_ingredient=True, type="bigint")

    for subject, quality in ((USER, "vitality"), (MERCHANT, "popularity")):
        weighted = " + ".join(f"$weight_{action} * {subject.name}_{action}" for action in ACTION_CODES)
        for thing, plural in (("category", "categories"), ("brand", "brands")):
            sql = f"coalesce({ratio(weighted, f'{subject.name}_{plural}')}, 0)"
            meaning = subject.phrase.replace("%", f"{X} weighted actions a {thing}")
            yield Feature(f"{thing}_{quality}", "classic", sql, meaning, needs=subject.needs, type="double")

        passed = " + ".join(
            f"coalesce(@{action} > ${subject.name}_limit_{action}::bigint, false)::int" for action in ACTION_CODES
        )
        yield subject.feature("limits_passed", "click farming", passed, f"{N} limits for click farming passed")
