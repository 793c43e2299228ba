"""One scoring, from the staged log to its finished folder."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import polars as pl

from features.cohorts import scoring_cohort, today
from features.schema import PAIR
from features.staging import read_contacts
from features.staging.log import Log
from features.table.build import FeatureTable, build_table
from flows.campaign.audiences import choose
from flows.campaign.exclusions import excluded_users
from flows.campaign.reasons import REASONS, add_reasons
from flows.modeling.prediction import score_table
from flows.reporting import DEMO_NOTICE
from flows.runtime.steps import attach, say
from flows.runtime.workspace import Workspace
from flows.score.preflight import refuse_lookahead
from flows.store.runs import RecordedSettings, Run
from flows.store.scorings import Scoring, live_scoring, publish, write_tables


@dataclass(frozen=True)
class Scored:
    """A scoring that is not yet written."""

    table: FeatureTable
    scores: pl.DataFrame
    campaign: pl.DataFrame
    record: Scoring


def score_run(workspace: Workspace, log: Log, champion: Run) -> Scored:
    settings, workers, steps = workspace.settings, workspace.workers, workspace.steps
    as_of = today(settings, log)
    refuse_lookahead(champion, as_of)
    cohort = steps("Choose the cohort", scoring_cohort, settings, log, workers)
    as_trained = champion.with_its_limits(settings)
    table = steps("Build features", build_table, as_trained, log, [cohort], champion.chosen.recipe, workers)
    scored = steps("Score", score_table, champion.model_folder, table, workers)
    scores = scored.select(*PAIR, "prob")
    if log.to_score:
        asked = pl.read_parquet(log.to_score, glob=False).sort("position").select(PAIR)
        scores = asked.join(scores, on=PAIR, how="left", maintain_order="left")
    else:
        scores = scores.sort(PAIR)
    campaign = steps("Draw up the campaign", _campaign, workspace, champion, table, scored, as_of)

    live = live_scoring(settings.out)
    record = Scoring(
        as_of=as_of,
        cutoff=cohort.cutoff,
        horizon_days=settings.target.horizon_days if log.labels_from_log else None,
        is_replay=bool(settings.as_of) and as_of < max(log.last_day, live.as_of if live else date.min),
        is_demo=log.is_demo,
        run=champion.id,
        candidate=champion.chosen,
        cohort=cohort.size,
        settings=RecordedSettings.of(settings),
        inputs=list(log.sources),
    )
    return Scored(table, scores, campaign, record)


def save_scoring(workspace: Workspace, scored: Scored, add_files: Callable[[Path], None] | None = None) -> Scoring:
    """Writes the folder and, unless it is a replay, makes it the live one."""
    out, steps = workspace.settings.out, workspace.steps

    def fill(folder: Path) -> None:
        steps("Write the lists", write_tables, folder, scores=scored.scores, campaign=scored.campaign)
        if add_files:
            add_files(folder)

    scoring = scored.record.save(out, fill, steps.seconds)
    if not scoring.is_replay:
        publish(out, scoring)

    where, control = scoring.folder if scoring.is_replay else out, (scored.campaign["group"] == "control").sum()
    lines = [
        f"Scored {len(scored.scores):,} pairs as of {scoring.as_of}: {where / 'scores.csv'}",
        f"Listed {len(scored.campaign):,} of them, {control:,} as a control group: {where / 'campaign.csv'}",
        f"The champion, which scores, is {scoring.candidate} from run {scoring.run}.",
    ]
    if scoring.cohort:
        lines.insert(0, f"The cohort leaves out {scoring.cohort.customers_left_out:,} customers who have bought.")
    if scoring.is_replay:
        lines.append("This replays an earlier day, so the live list is unchanged.")
    if scoring.is_demo:
        lines.append(DEMO_NOTICE)
    say("\n".join(lines))
    attach("scoring", "\n\n".join(lines))
    return scoring


def _campaign(
    workspace: Workspace, champion: Run, table: FeatureTable, scored: pl.DataFrame, as_of: date
) -> pl.DataFrame:
    settings, campaign, users = workspace.settings, workspace.settings.campaign, scored["user_id"].unique()
    excluded = excluded_users(settings, users, as_of)
    if campaign.do_not_contact:
        say(f"The do-not-contact file names {len(excluded['do_not_contact']):,} of the scored users.")
    listed = choose(scored, campaign, as_of, pl.concat([users.clear(), *excluded.values()]))
    direction = 1 if campaign.audience == "likely" else -1
    listed = add_reasons(listed, champion.model_folder, table, direction, workspace.workers)
    spend = pl.col("spend").round(2)
    listed = listed.select(
        *PAIR, "prob", "rank", "group", *REASONS, pl.lit(as_of).alias("as_of"), "last_purchase", "purchase_days", spend
    )
    if not campaign.columns:
        return listed
    contacts = read_contacts(settings, workspace.workers, listed["user_id"].unique())
    return listed.join(contacts, on="user_id", how="left", suffix="_profile", maintain_order="left")
