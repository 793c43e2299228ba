"""From a day's lists to the finished folder, with the campaigns' results and the report."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from features.cohorts.labels import comparable, payments_between
from features.cohorts.retention import measure_retention
from features.engine.spreadsheet import write_csv
from features.schema import PAIR
from features.staging import all_inputs
from features.staging.log import Log
from features.staging.outline import Outline
from flows.campaign.effects import campaign_results, results_table
from flows.campaign.listings import SCHEMA, closed, followed_up, open_since, with_lists
from flows.reporting.scoring_page import write_scoring_page
from flows.reporting.scoring_summary import ScoringView, first_rows, summary
from flows.runtime.steps import attach, say
from flows.runtime.workspace import Workspace
from flows.score.job import Scored
from flows.store.nights import History, read_history
from flows.store.runs import write_outline
from flows.store.scorings import (
    EXPLANATIONS,
    LISTINGS,
    REFUSALS,
    SEND,
    SPELLINGS,
    Scoring,
    decisions_table,
    is_public,
    list_table,
    publish,
    require_publishable,
    send_file,
    write_tables,
)
from flows.store.signature import is_same_shop


def save_scoring(
    workspace: Workspace,
    log: Log,
    scored: Scored,
    tonight: History | None = None,
    when_written: Callable[[], None] | None = None,
) -> Scoring:
    """Writes the folder and, unless it is a replay, a look-up or a preview, makes it the live one."""
    settings, steps, record = workspace.settings, workspace.steps, scored.record
    is_followed = log.labels_from_log and not record.is_lookup
    listings = (
        SCHEMA.to_frame() if record.is_lookup else steps("Follow up the lists", _listings, workspace, log, scored)
    )
    retention = measure_retention(log, min(record.as_of, log.last_day), workspace.workers) if is_followed else None
    # Only a night measures drift and realised results, and the last one's stay in view until the next.
    history = tonight or (read_history(settings.out) if record.is_published else None)
    view = ScoringView(
        settings=settings,
        record=record,
        champion=scored.champion,
        last_day=log.last_day,
        customers=scored.customers,
        forecast=scored.forecast,
        lists=scored.lists,
        excluded={why: len(users) for why, users in scored.exclusions.users.items()},
        results=campaign_results(listings.drop_nulls("horizon_days"), record.as_of),
        earlier=scored.listings.last,
    )

    def fill(folder: Path) -> None:
        steps("Write the lists", _write, folder, scored, listings, results_table(view.results))
        write_outline(folder, Outline.of(log, settings.as_of, workspace.workers))
        if history and history.night:
            history.write(folder, with_night=history is tonight)
        steps("Write the report", write_scoring_page, folder / "report.html", view, retention, history)
        if record.is_published:
            names = [str(path.relative_to(folder)) for path in folder.rglob("*.*")]
            require_publishable(settings.out, all_inputs(settings), filter(is_public, names))
        if when_written:
            when_written()

    scoring = record.save(settings.out, fill, steps.seconds)
    if scoring.is_published:
        publish(settings.out, scoring)
    if scoring.is_preview:
        # Not through `say`, since it names customers.
        print(first_rows(view.lists), flush=True)
    text = summary(view, settings.out if scoring.is_published else scoring.folder)
    say(text)
    attach("scoring", text.replace("\n", "  \n"))
    return scoring


def _listings(workspace: Workspace, log: Log, scored: Scored) -> pl.DataFrame:
    settings, workers, record = workspace.settings, workspace.workers, scored.record
    drawn = {name: one.rows.select(*PAIR, "group") for name, one in scored.lists.items() if not one.stands}
    listings, last = scored.listings.without_trials(record, drawn, settings.nightly.tonight), scored.listings.last
    if last and log.labels_from_log and not is_same_shop(last, settings, log, workers):
        listings = closed(listings)
    lists = {name: rows.join(scored.customers, on=PAIR, maintain_order="left") for name, rows in drawn.items()}
    listings, last_day = with_lists(listings, record, lists), min(record.as_of, log.last_day)
    if since := open_since(listings, log.first_day, last_day):
        payments = comparable(payments_between(log, since, last_day, workers))
        listings = followed_up(listings, payments, log.first_day, last_day)
    return listings


def _write(folder: Path, scored: Scored, listings: pl.DataFrame, results: pl.DataFrame) -> None:
    tables = {"scores": scored.scores, "customers": scored.customers, "forecast": scored.forecast}
    tables |= {list_table(name): one.rows for name, one in scored.lists.items()}
    tables |= {"campaign_results": results} if len(results) else {}
    write_tables(folder, **{name: table for name, table in tables.items() if table is not None})
    (folder / SEND).mkdir()
    for name, one in scored.lists.items():
        write_csv(one.targets, folder / send_file(name))

    kept = {decisions_table(name): one.decisions for name, one in scored.lists.items() if one.decisions is not None}
    kept |= {REFUSALS: scored.exclusions.refusals.to_frame(), SPELLINGS: scored.spellings.to_frame()}
    for name, table in (kept | {LISTINGS: listings, EXPLANATIONS: scored.explanations}).items():
        table.write_parquet(folder / f"{name}.parquet", compression="lz4", mkdir=True)
