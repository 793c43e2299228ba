"""Every feature, declared once. The SQL, the feature dictionary and the campaign's reasons all come from here."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import chain

from features.catalog.activity import activity
from features.catalog.affinity import affinity
from features.catalog.buyers import buyers
from features.catalog.classic import CLASSIC, classic
from features.catalog.declaration import ACTION_CODES, Feature, Summary
from features.catalog.diversity import diversity
from features.catalog.encoded import CATEGORY_MIX, ENCODED
from features.catalog.purchases import purchases

__all__ = ["ACTION_CODES", "CLASSIC", "FEATURES", "MEANINGS", "Feature", "Summary", "full_recipe", "with_ingredients"]

FEATURES = {
    feature.name: feature
    for feature in chain(classic(), activity(), purchases(), diversity(), buyers(), affinity(), [CATEGORY_MIX])
}
# With those that only a model can compute.
ALL_FEATURES = FEATURES | {feature.name: feature for feature in ENCODED.values()}


def full_recipe(has: frozenset[str]) -> list[str]:
    """The features that tell something about a log with these columns and actions."""
    if has & {"click", "cart", "favorite"}:
        has |= {"browsing"}
    if has & {"quantity", "amount"}:
        has |= {"returns"}
    return [
        name
        for name, feature in FEATURES.items()
        if not feature.is_ingredient and all(has.issuperset(part.needs.split()) for part in with_ingredients([name]))
    ]


def with_ingredients(names: Iterable[str]) -> list[Feature]:
    """The named features and all that they are made of, each after its parts."""
    return [FEATURES[name] for name in dict.fromkeys(chain.from_iterable(map(_recipe_of, names)))]


@cache
def _recipe_of(name: str) -> tuple[str, ...]:
    feature = FEATURES[name]
    words = [] if feature.summary else re.findall(r"(?<!\$)\b[a-z]\w+", feature.sql)
    parts = [word for word in dict.fromkeys(words) if word in FEATURES and word != name]
    return (*chain.from_iterable(map(_recipe_of, parts)), name)
