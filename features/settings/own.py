"""What a user adds to the recipes: their own features, and the models' parameters. See docs/own-features.md."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from features.settings.loading import Section

ROUNDS = "rounds"
_ALIASES = {
    **dict.fromkeys(("n_estimators", "num_boost_round", "num_round", "nrounds"), ROUNDS),
    **{"learning_rate": "eta", "reg_lambda": "lambda", "reg_alpha": "alpha", "min_split_loss": "gamma"},
}
# Probabilities, contributions and repeatable runs depend on these.
_OURS = ("objective", "booster", "base_score", "num_class", "device", "seed", "random_state", "nthread", "n_jobs")


class OwnFeature(Section):
    subject: Literal["user", "pair", "merchant", "item", "category", "brand"]
    sql: str = Field(min_length=1)
    meaning: str = Field(min_length=1)


def _usable_names(features: dict[str, OwnFeature]) -> dict[str, OwnFeature]:
    if wrong := [name for name in features if not re.fullmatch("[a-z][a-z0-9_]{0,59}", name)]:
        raise ValueError(f"{wrong[0]!r} cannot name a column; start with a letter, and use a-z, 0-9 and _")
    return features


def _xgboost_names(parameters: dict[str, Any]) -> dict[str, Any]:
    """One name for each, so that it replaces the recipe's own value."""
    named = {_ALIASES.get(name, name): value for name, value in parameters.items()}
    if ours := [name for name in named if name in _OURS]:
        raise ValueError(f"{ours[0]} is set by the recipe, or by seed and threads; leave it out")
    if type(rounds := named.get(ROUNDS, 1)) is not int or not 0 < rounds <= 100_000:
        raise ValueError("the number of rounds must be a whole number from 1 to 100,000")
    return named


OwnFeatures = Annotated[dict[str, OwnFeature], AfterValidator(_usable_names)]


class FullRecipe(Section):
    xgboost: Annotated[dict[str, int | float | str], AfterValidator(_xgboost_names)] = Field(default_factory=dict)


class ClassicRecipe(FullRecipe):
    components: int = Field(4, ge=1, le=10)
