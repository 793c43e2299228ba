"""Every setting with its default, the column mapping, and the flags derived from them. See docs/settings.md."""

from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, ByteSize, Field, NonNegativeInt, PositiveInt, model_validator

from features.errors import InputError
from features.settings.loading import Location, Section, load
from features.settings.mapping import Events, Items, Users, Zone

Recipe = Literal["classic", "full"]
Sampler = Literal["none", "over", "under", "both", "smote", "rose"]
RECIPES: tuple[Recipe, ...] = get_args(Recipe)
SAMPLERS: tuple[Sampler, ...] = get_args(Sampler)

OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


class Target(Section):
    horizon_days: PositiveInt = 90
    cohort: Literal["all", "new"] = "all"
    window_days: PositiveInt = 365
    burn_in_days: NonNegativeInt | None = None


class Limits(Section):
    """Totals above which a user or merchant counts as click farming. None is no limit."""

    clicks: NonNegativeInt | None = None
    carts: NonNegativeInt | None = None
    buys: NonNegativeInt | None = None
    favorites: NonNegativeInt | None = None


class Outliers(Section):
    user: Limits = Limits()
    merchant: Limits = Limits()
    drop_in_full: bool = False


TMALL_LIMITS = {
    "user": {"clicks": 4_000, "buys": 100, "favorites": 450},
    "merchant": {"clicks": 200_000, "carts": 250, "buys": 10_000, "favorites": 10_000},
}


class Weights(Section):
    clicks: float = 0.1
    carts: float = 0.2
    buys: float = 0.3
    favorites: float = 0.4


class Campaign(Section):
    audience: Literal["likely", "at_risk"] = "likely"
    share: float = Field(0.1, gt=0, le=1)
    top: PositiveInt | None = None
    per_merchant: bool = False
    control_share: float = Field(0.1, ge=0, lt=1)
    skip_bought_days: NonNegativeInt = 0
    skip_listed_days: NonNegativeInt = 0
    do_not_contact: Location | None = None
    columns: tuple[str, ...] = ()


class Nightly(Section):
    cron: str = Field("0 2 * * *", description='when nightly runs (default: "0 2 * * *")')
    timezone: Zone = Field("UTC", description="of the schedule, such as Europe/London (default: UTC)")
    settle_seconds: float = Field(5, ge=0)
    wait_seconds: float = Field(600, ge=0)
    stale_nights: PositiveInt = 14
    retrain_days: PositiveInt = 30
    cooldown_days: NonNegativeInt = 14
    drift_limit: float = Field(0.25, gt=0)
    keep_runs: PositiveInt = 10
    keep_scorings: PositiveInt = 14


class JobSettings(Section):
    """What visit intent shares with the repeat-buyer job. A description is the help of that setting's flag."""

    out: Location = Field(
        default_factory=lambda: Path("data/processed").absolute(),
        description="where everything is written (default: data/processed)",
    )
    max_bad_rows: NonNegativeInt = Field(0, description="set aside up to so many malformed rows instead of stopping")
    threads: PositiveInt | None = Field(None, description="threads to use (default: all that the machine allows)")
    folds: int | None = Field(None, ge=2, le=100, description="cross-validate instead of holding one part out")
    seed: int = Field(0, ge=0, lt=2**31, description="of the split and the models (default: 0)")
    promote: bool = Field(False, description="let a narrowed run replace the model that scores")

    @model_validator(mode="after")
    def _spares_the_input(self) -> Self:
        if self.out.resolve().is_relative_to(Path("data/raw").resolve()):
            raise ValueError("data/raw is only ever read; choose another --out")
        return self


class Settings(JobSettings):
    data: Location | None = Field(None, description="folder of T-mall files (default: data/raw)")
    as_of: date | None = Field(None, description="replay an earlier day, such as 2011-12-08: later events are not seen")
    memory: Annotated[ByteSize, Field(ge=250_000_000)] | None = Field(None, description="for features, such as 4GB")
    scheduler: str | None = Field(None, description="run on a Dask cluster, such as tcp://127.0.0.1:8786")
    recipe: Annotated[tuple[Recipe, ...], OneOrMore] = Field((), description="default: both to train, full to build")
    sampler: Annotated[tuple[Sampler, ...], OneOrMore] = Field((), description="alone, it means the classic recipe")
    limit: PositiveInt | None = Field(None, description="use only the first so many labelled pairs")
    pairs: Location | None = Field(None, description="pairs to score (default: T-mall's test file, or a shop's cohort)")

    events: Events | None = None
    users: Users | None = None
    items: Items | None = None
    target: Target = Target()
    outliers: Outliers = Outliers()
    weights: Weights = Weights()
    campaign: Campaign = Campaign()
    nightly: Nightly = Nightly()

    @model_validator(mode="after")
    def _one_input(self) -> Self:
        if self.data and self.events:
            raise ValueError("give either --data (T-mall files) or [events] (a shop's own log), not both")
        return self

    @property
    def tmall_folder(self) -> Path:
        return self.data or Path("data/raw").absolute()

    @property
    def cache(self) -> Path:
        """Where staged files and feature tables live. All of it can be rebuilt."""
        return self.out / "cache"

    def limits(self, of: Literal["user", "merchant"]) -> dict[str, int | None]:
        """The click-farming limit of each action. T-mall's own apply to T-mall alone."""
        preset = {} if self.events else TMALL_LIMITS[of]
        return {action: preset.get(action) if limit is None else limit for action, limit in getattr(self.outliers, of)}


def refuse_folds_in_time(folds: int | None, is_backtest: bool) -> None:
    if folds and is_backtest:
        raise InputError(
            "--folds splits by user, but labels from a shop's own log are tested by time. "
            "Leave it out, and use --as-of to backtest at other cutoffs."
        )


def load_settings(config: str | Path | None = None, **flags: Any) -> Settings:
    paths = {name: Path(flags[name]) for name in ("data", "out", "pairs") if flags.get(name)}
    return load(Settings, config, **flags | paths)
