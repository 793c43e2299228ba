"""Every setting of the visit-intent job, with its default. docs/intent.md explains them."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, NonNegativeFloat, field_validator, model_validator

from features.settings import JobSettings, OneOrMore, Sampler
from features.settings.loading import Section
from flows.intent.layout import COLUMNS, NUMBERS

# In order of preference: a later model predicts only if it is clearly better.
ModelName = Literal["xgboost", "network", "logistic", "bayes", "knn"]
MODELS: tuple[ModelName, ...] = get_args(ModelName)
PreparationName = Literal["best", "logs", "crossed", "selected"]


class Selected(Section):
    """The published preparation."""

    duration_weights: tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat] = (1, 1, 1)
    iqr_factor: float = Field(2, ge=1.5, le=2.5)


class IntentSettings(JobSettings):
    model: Annotated[tuple[ModelName, ...], OneOrMore] = Field((), description="fit only this model; may be repeated")
    sampler: Sampler | None = Field(None, description="balance the training rows (default: none; smote under selected)")
    prepare: PreparationName = Field(
        "best", description="how columns become inputs (default: whichever validates best)"
    )
    without: Annotated[tuple[str, ...], OneOrMore] = Field((), description="leave a column out; may be repeated")
    test_size: float | None = Field(None, gt=0, lt=1, description="the share of visits to hold out (default: 0.1)")
    selected: Selected = Selected()

    @field_validator("without")
    @classmethod
    def _known_columns(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        known = {column.lower(): column for column in COLUMNS}
        if unknown := [name for name in names if name.lower() not in known]:
            raise ValueError(f"there is no column {unknown[0]}; choose from {', '.join(COLUMNS)}")
        columns = tuple(dict.fromkeys(known[name.lower()] for name in names))
        if set(columns) >= set(NUMBERS):
            raise ValueError("keep at least one numeric column")
        return columns

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.folds and self.test_size:
            raise ValueError("give either --folds or --test-size, not both")
        return self

    @property
    def models(self) -> list[ModelName]:
        return [name for name in MODELS if name in (self.model or MODELS)]

    @property
    def columns(self) -> list[str]:
        return [column for column in COLUMNS if column not in self.without]

    @property
    def is_experiment(self) -> bool:
        return bool(self.model or self.sampler or self.without or self.prepare != "best") and not self.promote
