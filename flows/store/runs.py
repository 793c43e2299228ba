"""The finished training runs of an output folder, and which of them is the champion."""

from datetime import date
from pathlib import Path
from typing import Any, Self

import polars as pl
from pydantic import BaseModel, Field, model_validator

from features.errors import InputError
from features.settings import Outliers, Recipe, Sampler, Settings, Target, Weights
from features.settings.mapping import Events, Items, Users
from features.settings.own import ClassicRecipe, FullRecipe, OwnFeature
from features.staging.log import FileReport
from features.staging.outline import Outline
from flows.store.models import RETRAIN, TRAIN, StoredCandidate
from flows.store.records import FolderRecord, Record

OUTLINE_FILES = {"daily": "log-daily.parquet", "sample": "log-sample.parquet"}

# Raised whenever the same files and mapping may give other events than before.
READING_RULES = 2
# Under the first rules, the default of `exclude_statuses` was recorded as if it had been chosen.
FIRST_STATUSES = [
    "failed",
    "cancelled",
    "canceled",
    "refunded",
    "voided",
    "expired",
    "draft",
    "checkout-draft",
    "trash",
]


class RecordedSettings(BaseModel, frozen=True, extra="allow"):
    """All settings are stored. Only these are read back, so a later rule for the others cannot lock a record."""

    config: Path | None = None
    as_of: date | None
    pairs: Path | None
    events: Events | None
    users: Users | None
    items: Items | None
    target: Target
    outliers: Outliers
    weights: Weights
    features: dict[str, OwnFeature] = Field(default_factory=dict)
    classic: ClassicRecipe = ClassicRecipe()
    full: FullRecipe = FullRecipe()

    @property
    def keeps_case(self) -> bool:
        """Whether e-mail addresses were taken as written."""
        return self.events is not None and self.events.lowercase_users is False

    def resumed(self, out: Path) -> Settings:
        """For a command that is given only the output folder: the input, the schedule and the table of then."""
        then = self.model_dump(mode="json", include={"events", "users", "items", "nightly", "publish"})
        return Settings.model_validate(then | {"out": out})

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls.model_validate(settings.model_dump(mode="json"))


class JobRecord(FolderRecord, frozen=True):
    """What a training run and a scoring have in common."""

    as_of: date
    settings: RecordedSettings
    inputs: list[FileReport]
    reading_rules: int = 1

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, content: Any) -> Any:
        events = None if "reading_rules" in content else content.get("settings", {}).get("events")
        if events and events.get("exclude_statuses") == FIRST_STATUSES:
            del events["exclude_statuses"]
        return content

    @property
    def has_older_rules(self) -> bool:
        """Only the reading of a shop's log has changed."""
        return self.settings.events is not None and self.reading_rules < READING_RULES

    def outline(self) -> Outline | None:
        """Of the log that it used. None if that is damaged, or was not recorded."""
        if not self.is_intact(*OUTLINE_FILES.values()):
            return None
        return Outline(
            **{part: pl.read_parquet(self.folder / name, glob=False) for part, name in OUTLINE_FILES.items()}
        )


def write_outline(folder: Path, outline: Outline) -> None:
    for part, name in OUTLINE_FILES.items():
        getattr(outline, part).write_parquet(folder / name)


class Auc(BaseModel, frozen=True, extra="allow"):
    """With its 95% interval."""

    auc: float
    auc_low: float
    auc_high: float


class CohortRecord(BaseModel, frozen=True):
    """The sizes are known only where the log picks the pairs."""

    cutoff: date
    label_until: date | None
    pairs: int | None = None
    customers: int | None = None
    customers_left_out: int | None = None


class RowCounts(BaseModel, frozen=True):
    events_after_the_last_cutoff: int
    # Of the customers. All other counts, and the sizes of the cohorts, are of that sample.
    sampled_share: float = 1.0
    labelled: int
    past_the_limit: int
    used: int
    # The size of each part of each fold.
    folds: list[dict[str, int]]


class FitFacts(BaseModel, frozen=True):
    """Of a candidate's first fold. Classes are counted before and after sampling."""

    left_out_of_fitting: dict[str, int]
    classes_before: list[int]
    classes_after: list[int]
    variance_explained: list[float] | None = None
    # Of each scaled feature, on the components that are kept.
    loadings: dict[str, list[float]] | None = None


class Run(JobRecord, frozen=True):
    PARENT, FILE, REMEDY = "runs", "run.json", RETRAIN

    # The last day that its labels saw.
    seen_until: date
    chosen: StoredCandidate
    # It also keeps the other figures of the chosen candidate's test row.
    held_out: Auc
    findings: list[str]
    versions: dict[str, str]
    cohorts: list[CohortRecord]
    rows: RowCounts
    candidates: dict[str, FitFacts]
    # The reason, by candidate.
    skipped: dict[str, str]
    # The simple rules that were clearly and materially better on its held-out rows.
    beaten_by: tuple[str, ...] = ()

    @property
    def is_below_chance(self) -> bool:
        return self.held_out.auc_high < 0.5

    @property
    def fault(self) -> str | None:
        """What keeps it from replacing a champion by itself."""
        if self.is_below_chance:
            return f"its held-out AUC of {self.held_out.auc:.3f} is clearly below chance"
        if self.beaten_by:
            return f"it is clearly worse than {' and '.join(self.beaten_by)}"
        return None

    @property
    def model_folder(self) -> Path:
        return self.folder / self.model_path

    @property
    def model_path(self) -> str:
        return f"models/{self.chosen.recipe}-{self.chosen.sampler}"

    def has_intact_model(self) -> bool:
        return self.is_intact(
            f"{self.model_path}/model.json", *(name for name in self.files if name.startswith("models/"))
        )

    def as_trained(self, settings: Settings) -> Settings:
        """A model brings along what defines its features, the click-farming limits among them, and its parameters."""
        brought = ("outliers", "features", "classic", "full")
        return settings.model_copy(update={name: getattr(self.settings, name) for name in brought})

    def __str__(self) -> str:
        return f"{self.chosen} from run {self.id}"


class _Champion(Record, frozen=True):
    FILE, REMEDY = "champion.json", RETRAIN

    run: str
    recipe: Recipe
    sampler: Sampler


def has_champion(out: Path) -> bool:
    return (out / _Champion.FILE).exists()


def read_champion(out: Path) -> Run:
    if not has_champion(out):
        raise InputError(
            f"There is no champion in {out}. Run `{TRAIN}` first, or give the --config or --out of its training."
        )
    return Run.read(out / Run.PARENT / _Champion.read(out).run)


def find_champion(out: Path) -> Run | None:
    """None if there is none, or it cannot be read."""
    champion = _Champion.find(out)
    return Run.find(out / Run.PARENT / champion.run) if champion else None


def require_intact(run: Run) -> Run:
    if not run.has_intact_model():
        raise InputError(f"The model in {run.folder} is damaged. Restore it, or run `{RETRAIN}`.")
    return run


def promote(out: Path, run: Run) -> None:
    _Champion(run=run.id, recipe=run.chosen.recipe, sampler=run.chosen.sampler).write(out)
