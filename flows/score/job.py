"""One scoring, from the staged log to its finished folder."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import polars as pl

from features.catalog import CLASSIC
from features.cohorts import scoring_cohort, today
from features.schema import PAIR
from features.staging import all_inputs, read_contacts
from features.staging.log import Log
from features.staging.outline import Outline
from features.table.build import FeatureTable, build_table
from flows.campaign.audiences import choose
from flows.campaign.control import listed_spellings, with_groups
from flows.campaign.exclusions import find_exclusions
from flows.campaign.reasons import REASONS, add_reasons
from flows.modeling.prediction import forecast_totals, score_table
from flows.reporting import DEMO_NOTICE
from flows.reporting.forecasts import totals_in_words, with_coverage
from flows.runtime.steps import attach, say
from flows.runtime.workspace import Workspace
from flows.score.preflight import refuse_lookahead
from flows.store.models import TRAIN, ModelRecord
from flows.store.runs import READING_RULES, RecordedSettings, Run, write_outline
from flows.store.scorings import (
    PUBLISHED,
    REFUSALS,
    SPELLINGS,
    TABLES,
    Scoring,
    live_scoring,
    publish,
    require_publishable,
    write_tables,
)

NIGHTLY_FILES = ("report.html", "drift.csv", "outcomes.csv", "forecast_outcomes.csv")


@dataclass(frozen=True)
class Scored:
    """A scoring that is not yet written."""

    table: FeatureTable
    scores: pl.DataFrame
    customers: pl.DataFrame
    # None where the champion has no forecasts, or none of the pairs has bought.
    forecast: pl.DataFrame | None
    campaign: pl.DataFrame
    # The ids to carry on, by their file's name.
    carried: dict[str, pl.Series]
    outline: Outline
    record: Scoring

    @property
    def has_forecasts(self) -> bool:
        return "expected_orders" in self.customers.columns

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        return {name: table for name in TABLES if (table := getattr(self, name)) is not None}


def score_run(workspace: Workspace, log: Log, champion: Run, *, is_lookup: bool = False) -> Scored:
    settings, workers, steps = workspace.settings, workspace.workers, workspace.steps
    as_of = today(settings, log)
    refuse_lookahead(champion, as_of)
    cohort = steps("Choose the cohort", scoring_cohort, settings, log, workers)
    as_trained = champion.with_its_limits(settings)
    read = ModelRecord.read(champion.model_folder).ranker.get("features", CLASSIC)
    table = steps("Build features", build_table, as_trained, log, [cohort], champion.chosen.recipe, workers, read)
    scored = steps("Score", score_table, champion.model_folder, table, workers)
    customers = scored.drop("purchases", "part").with_columns(pl.col("spend").round(2)).sort(PAIR)
    scores, buyers = customers.select(*PAIR, "prob"), scored.filter(pl.col("purchase_days") > 0)
    if (forecast := forecast_totals(champion.model_folder, table, buyers)) is not None:
        forecast = with_coverage(forecast, len(buyers), has_merchants="merchant" in log.has)
    if log.to_score:
        asked = pl.read_parquet(log.to_score, glob=False).sort("position").select(PAIR)
        scores = asked.join(scores, on=PAIR, how="left", maintain_order="left")

    users = scored["user_id"].unique()
    exclusions = steps("Find whom to leave out", find_exclusions, settings, users, as_of, workers, is_lookup=is_lookup)
    for reason, ids in exclusions.users.items():
        say(f"{reason} {len(ids):,} of the scored users.")

    live = live_scoring(settings.out)
    record = Scoring(
        reading_rules=READING_RULES,
        as_of=as_of,
        cutoff=cohort.cutoff,
        horizon_days=settings.target.horizon_days if log.labels_from_log else None,
        is_replay=bool(settings.as_of) and as_of < max(log.last_day, live.as_of if live else date.min),
        is_lookup=is_lookup,
        do_not_contact_entries=exclusions.do_not_contact_entries,
        is_demo=log.is_demo,
        run=champion.id,
        candidate=champion.chosen,
        cohort=cohort.size,
        settings=RecordedSettings.of(settings),
        inputs=list(log.sources),
    )
    spellings = listed_spellings(settings.out)
    listed = choose(scored, settings.campaign, as_of, pl.concat([users.clear(), *exclusions.users.values()]))
    listed = with_groups(listed, settings.campaign.control_share, spellings, keeps_case=record.settings.keeps_case)
    campaign = steps("Draw up the campaign", _campaign, workspace, champion, table, listed, as_of)
    carried = {REFUSALS: exclusions.refusals, SPELLINGS: spellings}
    return Scored(
        table, scores, customers, forecast, campaign, carried, Outline.of(log, settings.as_of, workers), record
    )


def save_scoring(workspace: Workspace, scored: Scored, add_files: Callable[[Path], None] | None = None) -> Scoring:
    """Writes the folder and, unless it is a replay or a look-up, makes it the live one."""
    out, steps = workspace.settings.out, workspace.steps
    # Only a night writes a report, and the last one's stays in view until the next.
    live = live_scoring(out) if scored.record.is_published and not add_files else None
    reports = [live.folder / name for name in NIGHTLY_FILES if live.is_intact(name)] if live else []
    if scored.record.is_published:
        is_written = {*scored.tables, *(["report"] if add_files or reports else [])}
        names = tuple(name for name in PUBLISHED if Path(name).stem in is_written)
        require_publishable(out, all_inputs(workspace.settings), names)

    def fill(folder: Path) -> None:
        steps("Write the lists", write_tables, folder, **scored.tables)
        write_outline(folder, scored.outline)
        for name, ids in scored.carried.items():
            ids.to_frame().write_parquet(folder / f"{name}.parquet")
        for path in reports:
            shutil.copy(path, folder)
        if add_files:
            add_files(folder)

    scoring = scored.record.save(out, fill, steps.seconds)
    if scoring.is_published:
        publish(out, scoring)

    where, control = out if scoring.is_published else scoring.folder, (scored.campaign["group"] == "control").sum()
    lines = [
        f"Scored {len(scored.scores):,} pairs as of {scoring.as_of}: {where / 'scores.csv'}",
        f"Listed {len(scored.campaign):,} of them, {control:,} as a control group: {where / 'campaign.csv'}",
        f"The champion, which scores, is {scoring.candidate} from run {scoring.run}.",
    ]
    if scored.forecast is not None:
        lines[1:1] = [
            f"Each one's forecasts: {where / 'customers.csv'}",
            f"{totals_in_words(scored.forecast)} See {where / 'forecast.csv'}",
        ]
    elif scoring.horizon_days and not scored.has_forecasts:
        lines.append(f"This champion gives only prob. For orders, spend and dates, run `{TRAIN}` again.")
    if scoring.cohort:
        lines.insert(0, f"The cohort leaves out {scoring.cohort.customers_left_out:,} customers who have bought.")
    if not scoring.is_published:
        lines.append(
            f"This {'is a look-up' if scoring.is_lookup else 'replays an earlier day'}, so the live list is unchanged."
        )
    if scoring.is_demo:
        lines.append(DEMO_NOTICE)
    say("\n".join(lines))
    attach("scoring", "\n\n".join(lines))
    return scoring


def _campaign(
    workspace: Workspace, champion: Run, table: FeatureTable, listed: pl.DataFrame, as_of: date
) -> pl.DataFrame:
    """The listed pairs with their reasons and the user's own columns."""
    settings, campaign = workspace.settings, workspace.settings.campaign
    direction = 1 if campaign.audience == "likely" else -1
    listed = add_reasons(listed, champion.model_folder, table, direction, workspace.workers)
    day, spend = pl.lit(as_of).alias("as_of"), pl.col("spend").round(2)
    listed = listed.select(*PAIR, "prob", "rank", "group", *REASONS, day, "last_purchase", "purchase_days", spend)
    if not campaign.columns:
        return listed
    contacts = read_contacts(settings, workspace.workers, listed["user_id"].unique())
    return listed.join(contacts, on="user_id", how="left", suffix="_profile", maintain_order="left")
