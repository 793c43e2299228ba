"""What a model is called, and its stored form. flows.modeling turns that into probabilities."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BeforeValidator, PlainSerializer

from features.catalog import CLASSIC
from features.settings import Recipe, Sampler
from features.settings.hints import command_here
from flows.store.records import Record

TRAIN, RETRAIN = command_here("train"), command_here("train", "--promote")


@dataclass(frozen=True)
class Candidate:
    recipe: Recipe
    sampler: Sampler

    def __str__(self) -> str:
        return f"{self.recipe}/{self.sampler}"


def _parse(name: object) -> object:
    return dict(zip(("recipe", "sampler"), name.split("/"), strict=True)) if isinstance(name, str) else name


# In a record it is written as "classic/smote".
StoredCandidate = Annotated[Candidate, BeforeValidator(_parse), PlainSerializer(str)]


class ModelRecord(Record, frozen=True):
    FILE, REMEDY = "model.json", RETRAIN

    recipe: Recipe
    sampler: Sampler
    calibration: dict[str, float]
    threshold: float
    leading: dict[str, float]
    # What its recipe's `save` returned.
    ranker: dict[str, Any]
    # Likewise for a shop's forecasts.
    forecaster: dict[str, Any] | None = None

    @property
    def read_columns(self) -> list[str]:
        """Those that a table to score must be asked for."""
        return [*self.ranker.get("features", CLASSIC), *self.ranker.get("own_categories", ())]
