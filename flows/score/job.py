"""One scoring, from the staged log to its finished folder."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import polars as pl

from features.cohorts import scoring_cohort, today
from features.engine.atomic import atomic_write
from features.engine.cache import checksums
from features.engine.spreadsheet import write_csv
from features.schema import PAIR
from features.settings import Outliers, Settings
from features.staging import read_contacts, read_user_list
from features.staging.log import Log
from features.table.build import FeatureTable, build_table
from flows.campaign.audiences import REASONS, choose
from flows.modeling.prediction import add_reasons, score_table
from flows.reporting.notices import DEMO_NOTICE
from flows.runtime.steps import attach, say
from flows.runtime.workspace import Workspace
from flows.score.preflight import refuse_lookahead
from flows.store.documents import new_id, write_document
from flows.store.runs import Run
from flows.store.scorings import Scoring, list_scorings, live_scoring, publish


@dataclass(frozen=True)
class Scored:
    """A scoring that is not yet written."""

    table: FeatureTable
    scores: pl.DataFrame
    campaign: pl.DataFrame
    record: dict[str, Any]


def score_run(workspace: Workspace, log: Log, champion: Run) -> Scored:
    settings, workers, steps = workspace.settings, workspace.workers, workspace.steps
    as_of = today(settings, log)
    refuse_lookahead(champion, as_of)
    cohort = steps("Choose the cohort", scoring_cohort, settings, log, workers)
    # The limits that a pair passes are features, so they must be the ones that the champion learnt.
    as_trained = settings.model_copy(
        update={"outliers": Outliers.model_validate(champion.record["settings"]["outliers"])}
    )
    table = steps("Build features", build_table, as_trained, log, [cohort], champion.recipe, workers)
    scored = steps("Score", score_table, champion.model_folder, table, workers)
    scores = scored.select(*PAIR, "prob")
    if log.to_score:
        asked = pl.read_parquet(log.to_score, glob=False).sort("position").select(PAIR)
        scores = asked.join(scores, on=PAIR, how="left", maintain_order="left")
    else:
        scores = scores.sort(PAIR)
    campaign = steps("Draw up the campaign", _campaign, workspace, champion, table, scored, as_of)

    live = live_scoring(settings.out)
    record = {
        "as_of": as_of,
        "cutoff": cohort.cutoff,
        # Labels from a file cannot be checked against the log later.
        "horizon_days": settings.target.horizon_days if settings.events else None,
        "is_replay": bool(settings.as_of) and as_of < max(log.last_day, live.as_of if live else date.min),
        "is_demo": log.is_demo,
        "run": champion.id,
        "candidate": champion.candidate,
        "cohort": cohort.size,
        "settings": settings.model_dump(mode="json"),
        "inputs": log.describe(),
    }
    return Scored(table, scores, campaign, record)


def save_scoring(workspace: Workspace, scored: Scored, add_files: Callable[[Path], None] | None = None) -> Scoring:
    """Writes the folder and, unless it is a replay, makes it the live one."""
    out, record = workspace.settings.out, scored.record
    folder = out / "scorings" / new_id()
    with atomic_write(folder) as temporary:
        workspace.steps("Write the lists", _write, temporary, scored)
        if add_files:
            add_files(temporary)
        write_document(
            temporary / "scoring.json", record | {"seconds": workspace.steps.seconds, "files": checksums(temporary)}
        )
    scoring = Scoring.read(folder)
    if not scoring.is_replay:
        publish(out, scoring)

    where, control = folder if scoring.is_replay else out, (scored.campaign["group"] == "control").sum()
    lines = [
        f"Scored {len(scored.scores):,} pairs as of {scoring.as_of}: {where / 'scores.csv'}",
        f"Listed {len(scored.campaign):,} of them, {control:,} as a control group: {where / 'campaign.csv'}",
        f"The champion, which scores, is {record['candidate']} from run {record['run']}.",
    ]
    if record["cohort"]:
        lines.insert(0, f"The cohort leaves out {record['cohort']['customers_left_out']:,} customers who have bought.")
    if scoring.is_replay:
        lines.append("This replays an earlier day, so the live list is unchanged.")
    if record["is_demo"]:
        lines.append(DEMO_NOTICE)
    say("\n".join(lines))
    attach("scoring", "\n\n".join(lines))
    return scoring


def _campaign(
    workspace: Workspace, champion: Run, table: FeatureTable, scored: pl.DataFrame, as_of: date
) -> pl.DataFrame:
    settings, campaign = workspace.settings, workspace.settings.campaign
    listed = choose(scored, campaign, as_of, _barred(settings, scored["user_id"].unique(), as_of))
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


def _barred(settings: Settings, users: pl.Series, as_of: date) -> pl.Series:
    """Ids match as text in any case of letters: leaving out one user too many is the safer mistake."""
    campaign, barred = settings.campaign, [users.clear()]

    def among(ids: pl.Series) -> pl.Series:
        return users.filter(
            users.cast(pl.String).str.to_lowercase().is_in(ids.cast(pl.String).str.to_lowercase().implode())
        )

    if campaign.do_not_contact:
        barred.append(among(read_user_list(settings, campaign.do_not_contact)))
        say(f"The do-not-contact file names {len(barred[-1]):,} of the scored users.")
    for scoring in list_scorings(settings.out) if campaign.skip_listed_days else ():
        if as_of - timedelta(campaign.skip_listed_days) <= scoring.as_of < as_of:
            barred.append(among(scoring.table("campaign")["user_id"]))
    return pl.concat(barred)


def _write(folder: Path, scored: Scored) -> None:
    folder.mkdir()
    for name, table in (("scores", scored.scores), ("campaign", scored.campaign)):
        write_csv(table, folder / f"{name}.csv")
        table.write_parquet(folder / f"{name}.parquet")
