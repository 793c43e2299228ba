"""A scoring in words, for the terminal and for Prefect."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import polars as pl

from features.settings import Settings
from flows.campaign.effects import Result
from flows.campaign.lists import CampaignList
from flows.campaign.selection import DECISIONS, LISTED
from flows.reporting import DEMO_NOTICE
from flows.reporting.forecasts import totals_in_words
from flows.reporting.markdown import markdown
from flows.reporting.verdicts import outlook, verdict
from flows.store.models import TRAIN
from flows.store.runs import Run
from flows.store.scorings import Scoring, list_table, send_file

PREVIEWED_ROWS = 5
# So long after the log's end, everyone looks more lapsed than they may be.
STALE_DAYS = 7
_EXCLUDED = {"do_not_contact": "The do-not-contact file names", "refused": "Consent is refused by"}


@dataclass(frozen=True)
class ScoringView:
    """What the terminal and the page tell of."""

    settings: Settings
    record: Scoring
    champion: Run
    # Of the log.
    last_day: date
    customers: pl.DataFrame
    forecast: pl.DataFrame | None
    lists: dict[str, CampaignList]
    # How many users, by the reason.
    excluded: dict[str, int]
    results: dict[str, Result]
    # The scoring before it.
    earlier: Scoring | None

    @property
    def warnings(self) -> list[str]:
        if not self.record.horizon_days or (days := (self.record.as_of - self.last_day).days) <= STALE_DAYS:
            return []
        return [f"The log ends on {self.last_day}, so nobody is taken to have bought in the {days} days since."]

    def state_of(self, name: str) -> str:
        """A list's size, and the day that it is of."""
        one = self.lists[name]
        day = self.settings.all_campaigns[name].next_draw(self.settings.calendar_day)
        when = f"{day:%A} {day}"
        if not one.facts.as_of:
            return f"No list yet: the first is drawn on {when}."
        users, targets = (rows["user_id"].n_unique() for rows in (one.rows, one.targets))
        rows = f" (in {len(one.targets):,} rows, one a merchant)" * (len(one.targets) > targets)
        size = f"{targets:,} to contact{rows}, and {users - targets:,} held back."
        if one.stands:
            return f"{size} The list as of {one.facts.as_of} stands until {when}."
        then = self.earlier.lists.get(name) if self.earlier else None
        if then and then.as_of == one.facts.as_of and then.drawn_on not in (None, one.facts.drawn_on):
            size += f" The log has gained no day since its list of {then.drawn_on}, so take care not to send it twice."
        return f"{size} {_shortfall(one)}".rstrip()

    def verdict_on(self, name: str) -> str:
        """With what it could show, on a day that adds to it."""
        if not (result := self.results.get(name)):
            return ""
        is_drawn = name in self.lists and not self.lists[name].stands
        sentences = [verdict(result)] if result.share_seen or not (is_drawn and outlook(result)) else []
        return " ".join([*sentences, outlook(result) * is_drawn]).strip()


def summary(view: ScoringView, where: Path) -> str:
    """The result first. `where` is the folder of its files. It names no customer."""
    record = view.record
    blocks = [] if view.forecast is None else [[totals_in_words(view.forecast)]]
    for name, one in view.lists.items():
        file = f"Send: {where / send_file(name)}" if record.is_published else f"List: {where / list_table(name)}.csv"
        lines = [file * bool(len(one.rows)), view.verdict_on(name)]
        blocks.append([f"{name} ({one.facts.audience}): {view.state_of(name)}", *(f"  {one}" for one in lines if one)])

    blocks += [
        [f"{name} (no longer drawn): {view.verdict_on(name)}"] for name in view.results if name not in view.lists
    ]

    files = [f"Report: {where / 'report.html'}", f"Each customer: {where / 'customers.csv'}"]
    files.append(f"Scored {len(view.customers):,} pairs as of {record.as_of}: {where / 'scores.csv'}")
    notes = [f"{_EXCLUDED[why]} {count:,} of the scored users." for why, count in view.excluded.items()]
    if record.cohort:
        notes.append(f"The cohort leaves out {record.cohort.customers_left_out:,} customers who have bought.")
    notes.append(f"The champion, which scores, is {view.champion}.")
    if record.horizon_days and "expected_orders" not in view.customers.columns:
        notes.append(f"This champion gives only prob. For orders, spend and dates, run `{TRAIN}` again.")
    if not record.is_published:
        kind = "is a preview" if record.is_preview else "is a look-up" if record.is_lookup else "replays an earlier day"
        notes.append(f"This {kind}, so the live lists are unchanged and nothing counts as sent.")
    notes += [f"Warning: {warning}" for warning in view.warnings] + [DEMO_NOTICE] * record.is_demo
    return "\n\n".join("\n".join(lines) for lines in [*blocks, files + notes])


def first_rows(lists: dict[str, CampaignList]) -> str:
    """Of each list, for a preview."""
    tops = {name: one.rows.head(PREVIEWED_ROWS) for name, one in lists.items() if len(one.rows)}
    shown = ("rank", "user_id", "prob", "group", "reason_1")
    return "".join(
        f"{name} starts with:\n{markdown(rows.select(shown), decimals=2)}\n\n" for name, rows in tops.items()
    )


def _shortfall(one: CampaignList) -> str:
    """Why a list holds all who qualify, and is perhaps shorter than was asked for."""
    counts = dict(one.decisions["decision"].value_counts().rows()) if one.decisions is not None else {}
    others = [f"{words} ({counts[why]:,})" for why, words in DECISIONS.items() if why in counts and why != LISTED]
    return "" if "size" in counts or not others else f"All others {', or '.join(others)}."
