"""The [campaign] and [campaigns.NAME] tables of the TOML. See docs/campaigns.md."""

import re
from datetime import date, timedelta
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from features.settings.loading import Count, Days, Location, Section

AudienceName = Literal["likely", "at_risk", "valuable", "due", "one_time"]
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)
# The name of [campaign], and of its files.
UNNAMED = "campaign"
FORECAST_COLUMNS = ("expected_orders", "expected_spend", "next_order_date")


def _as_weekdays(value: Any) -> Any:
    """Also "Mon", and one day without brackets."""
    in_full = {spelling: day for day in WEEKDAYS for spelling in (day, day[:3])}
    days = value if isinstance(value, list | tuple) else [value]
    return [in_full.get(str(day).strip().lower(), day) for day in days]


def _as_share(value: float) -> float:
    if not 0 < value <= 1:
        raise ValueError("give a share above 0 and up to 1, such as 0.1 for 10%")
    return value


Share = Annotated[float, AfterValidator(_as_share)]


class Campaign(Section):
    audience: AudienceName = "likely"
    where: str | None = None
    weekdays: Annotated[tuple[Weekday, ...], BeforeValidator(_as_weekdays), Field(min_length=1)] = WEEKDAYS
    share: Share = 0.1
    top: Count | None = None
    per_merchant: bool = False
    control_share: float = Field(0.1, ge=0, lt=1)
    skip_bought_days: Days = 0
    skip_listed_days: Days = 0
    do_not_contact: Location | None = None
    columns: tuple[str, ...] = ()
    cost_per_contact: float | None = Field(None, ge=0)
    margin: Share | None = None
    lift: Share | None = None

    @model_validator(mode="after")
    def _whole_economics(self) -> Self:
        missing = [key for key in ("cost_per_contact", "margin", "lift") if getattr(self, key) is None]
        if 0 < len(missing) < 3:
            raise ValueError(f"cost_per_contact, margin and lift go together; add {' and '.join(missing)}")
        return self

    @property
    def break_even_spend(self) -> float | None:
        """The expected spend from which a contact pays."""
        return (self.cost_per_contact or 0) / (self.margin * self.lift) if self.margin and self.lift else None

    @property
    def needs_forecasts(self) -> bool:
        """Whether `prob` alone is not enough to draw it."""
        filters_by_one = any(name in (self.where or "").lower() for name in FORECAST_COLUMNS)
        return self.audience in ("valuable", "due") or self.break_even_spend is not None or filters_by_one

    def day_of_list(self, as_of: date, calendar_day: date) -> date:
        """What tells one list from the next: the calendar where it has `weekdays`, and otherwise the log."""
        return as_of if set(self.weekdays) == set(WEEKDAYS) else calendar_day

    def next_draw(self, day: date) -> date:
        """The first of its weekdays from `day` on."""
        return day + timedelta(min((WEEKDAYS.index(one) - day.weekday()) % 7 for one in self.weekdays))


def _usable_names(campaigns: dict[str, Campaign]) -> dict[str, Campaign]:
    """A name becomes a file's, also where file names ignore case."""
    taken = {UNNAMED}
    for name in campaigns:
        if not re.fullmatch(r"\w[\w -]{0,59}", name):
            raise ValueError(f"{name!r} cannot name a file; use up to 60 letters, digits, spaces, - and _")
        if name.lower() in taken:
            raise ValueError(f"{name!r} would share its files with another campaign; rename it")
        taken.add(name.lower())
    return campaigns


NamedCampaigns = Annotated[dict[str, Campaign], AfterValidator(_usable_names)]


def table_of(name: str) -> str:
    """A campaign's table in the TOML, for a message."""
    return "[campaign]" if name == UNNAMED else f"[campaigns.{name}]"
