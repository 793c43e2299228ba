"""Every setting of the repeat-buyer job, with its default. docs/settings.md explains them."""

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
Seed = Annotated[int, Field(ge=0, lt=2**31)]
Folds = Annotated[int, Field(ge=2, le=100)]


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
    cron: str = "0 2 * * *"
    timezone: Zone = "UTC"
    settle_seconds: float = Field(5, ge=0)
    wait_seconds: float = Field(600, ge=0)
    stale_nights: PositiveInt = 14
    retrain_days: PositiveInt = 30
    cooldown_days: NonNegativeInt = 14
    drift_limit: float = Field(0.25, gt=0)
    keep_runs: PositiveInt = 10
    keep_scorings: PositiveInt = 14


class Settings(Section):
    data: Location | None = None
    out: Location = Field(default_factory=lambda: Path("data/processed").absolute())
    as_of: date | None = None
    max_bad_rows: NonNegativeInt = 0
    memory: Annotated[ByteSize, Field(ge=250_000_000)] | None = None
    threads: PositiveInt | None = None
    scheduler: str | None = None

    recipe: Annotated[tuple[Recipe, ...], OneOrMore] = ()
    sampler: Annotated[tuple[Sampler, ...], OneOrMore] = ()
    folds: Folds | None = None
    seed: Seed = 0
    limit: PositiveInt | None = None
    promote: bool = False
    pairs: Location | None = None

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
        if self.out.resolve().is_relative_to(Path("data/raw").resolve()):
            raise ValueError("data/raw is only ever read; choose another --out")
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
