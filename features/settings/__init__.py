"""Every setting with its default, the column mapping, and the flags derived from them. See docs/settings.md."""

from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, ByteSize, Field, PositiveInt, model_validator

from features.errors import InputError
from features.settings.campaigns import UNNAMED, Campaign, NamedCampaigns
from features.settings.loading import Count, Days, Location, Section, load
from features.settings.mapping import Events, Items, Publish, Source, Users, Zone
from features.settings.own import ClassicRecipe, FullRecipe, OwnFeatures

Recipe = Literal["classic", "full"]
Sampler = Literal["none", "over", "under", "both", "smote", "rose"]
RECIPES: tuple[Recipe, ...] = get_args(Recipe)
SAMPLERS: tuple[Sampler, ...] = get_args(Sampler)

Limit = Annotated[int, Field(ge=0, lt=2**62)]
Weight = Annotated[float, Field(ge=-1e9, le=1e9)]
Seconds = Annotated[float, Field(ge=0, le=1e9)]
OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


class Target(Section):
    horizon_days: Days = Field(90, gt=0)
    cohort: Literal["all", "new"] = "all"
    window_days: Count = 365
    burn_in_days: Days | None = None


class Limits(Section):
    """Totals above which a user or merchant counts as click farming. None is no limit."""

    clicks: Limit | None = None
    carts: Limit | None = None
    buys: Limit | None = None
    favorites: Limit | None = None


class Outliers(Section):
    user: Limits = Limits()
    merchant: Limits = Limits()
    drop_in_full: bool = False


TMALL_LIMITS = {
    "user": {"clicks": 4_000, "buys": 100, "favorites": 450},
    "merchant": {"clicks": 200_000, "carts": 250, "buys": 10_000, "favorites": 10_000},
}


class Weights(Section):
    clicks: Weight = 0.1
    carts: Weight = 0.2
    buys: Weight = 0.3
    favorites: Weight = 0.4


class Nightly(Section):
    cron: str = Field("0 2 * * *", description='when nightly runs (default: "0 2 * * *")')
    timezone: Zone = Field("UTC", description="of the schedule, such as Europe/London (default: UTC)")
    settle_seconds: Seconds = 5
    wait_seconds: Seconds = 600
    stale_nights: Count = 14
    retrain_days: PositiveInt = 30
    cooldown_days: Limit = 14
    drift_limit: float = Field(0.25, gt=0)
    keep_runs: PositiveInt = 10
    keep_scorings: PositiveInt = 14
    full_read_days: Days = 7
    overlap_days: Days = 3

    @property
    def tonight(self) -> date:
        return datetime.now(ZoneInfo(self.timezone)).date()


class JobSettings(Section):
    """What visit intent shares with the repeat-buyer job. A description is the help of that setting's flag."""

    out: Location = Field(
        default_factory=lambda: Path("data/processed").absolute(),
        description="where everything is written (default: data/processed)",
    )
    max_bad_rows: Limit = Field(0, description="set aside up to so many malformed rows instead of stopping")
    threads: PositiveInt | None = Field(
        None, le=4096, description="threads to use (default: all that the machine allows)"
    )
    folds: int | None = Field(None, ge=2, le=100, description="cross-validate instead of holding one part out")
    seed: int = Field(0, ge=0, lt=2**31, description="of the split and the models (default: 0)")
    promote: bool = Field(False, description="let a narrowed run replace the model that scores")

    @model_validator(mode="after")
    def _spares_the_input(self) -> Self:
        if self.out.resolve().is_relative_to(Path("data/raw").resolve()):
            raise ValueError("data/raw is only ever read; choose another --out")
        return self


class Settings(JobSettings):
    # The TOML that these were read from.
    config: Path | None = None
    data: Location | None = Field(None, description="folder of T-mall files (default: data/raw)")
    as_of: date | None = Field(
        None,
        gt=date(1900, 1, 1),
        lt=date(2200, 1, 1),
        description="replay an earlier day, such as 2011-12-08: later events are not seen",
    )
    memory: Annotated[ByteSize, Field(ge=250_000_000, le=10**15)] | None = Field(
        None, description="for features, such as 4GB"
    )
    scheduler: str | None = Field(None, description="run on a Dask cluster, such as tcp://127.0.0.1:8786")
    recipe: Annotated[tuple[Recipe, ...], OneOrMore] = Field((), description="default: both to train, full to build")
    sampler: Annotated[tuple[Sampler, ...], OneOrMore] = Field((), description="alone, it means the classic recipe")
    limit: Count | None = Field(None, description="use only the first so many labelled pairs")
    sample_customers: Count | None = Field(
        None, description="train on a random sample of about so many (default: as many as the model can use)"
    )
    accept_log: bool = Field(False, description="the log has lost days, or has a hole, on purpose: go on with it")
    pairs: Location | None = Field(
        None, description="pairs to score in place of T-mall's test file; for a shop, a look-up"
    )

    events: Events | None = None
    users: Users | None = None
    items: Items | None = None
    target: Target = Target()
    outliers: Outliers = Outliers()
    weights: Weights = Weights()
    features: OwnFeatures = Field(default_factory=dict)
    classic: ClassicRecipe = ClassicRecipe()
    full: FullRecipe = FullRecipe()
    campaign: Campaign | None = None
    campaigns: NamedCampaigns = Field(default_factory=dict)
    nightly: Nightly = Nightly()
    publish: Publish | None = None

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

    @property
    def queries(self) -> dict[str, Source]:
        """Those of a shop's tables that are in a database, by their role."""
        sources = {"events": self.events, "users": self.users, "items": self.items} if self.events else {}
        return {role: source for role, source in sources.items() if source and source.query}

    @property
    def attributes(self) -> dict[str, str]:
        """The header of each of the log's and the users file's, by its name in a feature table."""
        mappings = (self.events, self.users) if self.events else ()
        return {name: header for one in mappings if one for name, header in one.attribute_columns.items()}

    @property
    def own_meanings(self) -> dict[str, str]:
        """What each attribute and own feature is, in the user's words."""
        return self.attributes | {name: one.meaning for name, one in self.features.items()}

    @property
    def all_campaigns(self) -> dict[str, Campaign]:
        """In the order in which they choose. Beside named ones, the unnamed one exists only if it is written."""
        unnamed = {UNNAMED: self.campaign or Campaign()} if self.campaign or not self.campaigns else {}
        return unnamed | self.campaigns

    @property
    def carried_columns(self) -> tuple[str, ...]:
        """The `columns` of all campaigns."""
        return tuple(dict.fromkeys(name for one in self.all_campaigns.values() for name in one.columns))

    @property
    def do_not_contact_files(self) -> list[Path]:
        return list(dict.fromkeys(one.do_not_contact for one in self.all_campaigns.values() if one.do_not_contact))

    @property
    def calendar_day(self) -> date:
        """The day whose weekday says which lists are drawn."""
        return self.as_of or self.nightly.tonight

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
    return load(Settings, config, **flags | paths, config=Path(config) if config else None)
