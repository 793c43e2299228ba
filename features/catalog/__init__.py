"""Every feature, declared once. The SQL and the feature dictionary come from here."""

from collections.abc import Iterable
from itertools import chain

from features.catalog.activity import ACTION_CODES, activity, classic
from features.catalog.buyers import buyers, similarity
from features.catalog.cycle import cycle, trade
from features.catalog.declaration import Feature, Summary
from features.catalog.diversity import breadth
from features.catalog.encoded import CATEGORY_MIX, ENCODED
from features.catalog.purchases import purchases

__all__ = [
    "ACTION_CODES",
    "CLASSIC",
    "FEATURES",
    "TRADE",
    "Feature",
    "Summary",
    "full_recipe",
    "with_dependencies",
    "with_implied",
]

FEATURES = {
    feature.name: feature
    for feature in chain(
        classic(), activity(), purchases(), cycle(), breadth(), buyers(), similarity(), trade(), [CATEGORY_MIX]
    )
}
CLASSIC = tuple(feature.name for feature in classic() if feature.family != "click farming")
TRADE = tuple(feature.name for feature in trade())
# With those that only a model can compute.
ALL_FEATURES = FEATURES | {feature.name: feature for feature in ENCODED.values()}


def with_implied(has: frozenset[str]) -> frozenset[str]:
    implied = {"browsing": {"click", "cart", "favorite"}, "returns": {"quantity", "amount"}}
    return has | {name for name, sources in implied.items() if has & sources}


def full_recipe(has: frozenset[str]) -> list[str]:
    """The features that tell something about a log with these columns and actions."""
    has = with_implied(has)
    return [
        name
        for name, feature in FEATURES.items()
        if not feature.is_intermediate and all(has.issuperset(part.needs.split()) for part in with_dependencies([name]))
    ]


def with_dependencies(names: Iterable[str]) -> list[Feature]:
    """The named features and all that they depend on, each after its inputs."""
    ordered: dict[str, Feature] = {}
    for name in names:
        ordered |= {feature.name: feature for feature in (*with_dependencies(FEATURES[name].inputs), FEATURES[name])}
    return list(ordered.values())
