"""One scoring, from the staged log to the day's lists."""

from dataclasses import dataclass
from datetime import date
from functools import partial

import polars as pl

from features.cohorts import scoring_cohort, today
from features.schema import PAIR
from features.staging.log import Log
from features.table.build import FeatureTable, build_table
from flows.campaign.control import listed_spellings
from flows.campaign.exclusions import Exclusions, find_exclusions
from flows.campaign.listings import Listings
from flows.campaign.lists import CampaignList, Draw, standing_lists
from flows.campaign.segments import segment
from flows.campaign.themes import ORDER_COUNTS, fact_columns, theme_of
from flows.modeling.prediction import Explaining, forecast_totals, score_table
from flows.reporting.forecasts import with_coverage
from flows.runtime.workspace import Workspace
from flows.score.preflight import refuse_lookahead
from flows.store.models import ModelRecord
from flows.store.runs import READING_RULES, RecordedSettings, Run
from flows.store.scorings import Scoring, live_scoring


@dataclass(frozen=True)
class Scored:
    """A scoring that is not yet written."""

    record: Scoring
    champion: Run
    has_forecasts: bool
    table: FeatureTable
    scores: pl.DataFrame
    customers: pl.DataFrame
    # Each pair's `pushes` and `facts`.
    explanations: pl.DataFrame
    # None where the champion has no forecasts, or none of the pairs has bought.
    forecast: pl.DataFrame | None
    lists: dict[str, CampaignList]
    exclusions: Exclusions
    listings: Listings
    spellings: pl.Series


def score_run(
    workspace: Workspace, log: Log, champion: Run, *, is_lookup: bool = False, is_preview: bool = False
) -> Scored:
    settings, workers, steps = workspace.settings, workspace.workers, workspace.steps
    as_of, has_merchants = today(settings, log), "merchant" in log.has
    refuse_lookahead(champion, as_of)
    cohort = steps("Choose the cohort", scoring_cohort, settings, log, workers)
    as_trained, model = champion.as_trained(settings), ModelRecord.read(champion.model_folder)
    read = [*model.read_columns, *settings.attributes, *ORDER_COUNTS, *("user_buys", "merchant_buys") * has_merchants]
    table = steps("Build features", build_table, as_trained, log, [cohort], champion.chosen.recipe, workers, read)
    facts = (*fact_columns(has_merchants=has_merchants), *as_trained.own_meanings)
    explaining = Explaining(partial(theme_of, has_merchants=has_merchants), facts)
    scored = steps("Score", score_table, champion.model_folder, table, workers, explaining)
    scored = scored.with_columns(pl.col("spend").round(2), segment=segment(settings.target.horizon_days), as_of=as_of)

    scores, buyers = scored.select(*PAIR, "prob"), scored.drop("pushes", "facts").filter(pl.col("purchase_days") > 0)
    if (forecast := forecast_totals(champion.model_folder, table, buyers)) is not None:
        forecast = with_coverage(forecast, len(buyers), has_merchants=has_merchants)
    if log.to_score:
        asked = pl.read_parquet(log.to_score, glob=False).sort("position").select(PAIR)
        scores = asked.join(scores, on=PAIR, how="left", maintain_order="left")

    draws_all = is_lookup or is_preview
    standing = {} if draws_all else standing_lists(settings, scored.schema["user_id"])
    users = pl.concat([scored["user_id"], *(one.rows["user_id"] for one in standing.values())]).unique()
    exclusions = steps("Find whom to leave out", find_exclusions, settings, users, workers, is_lookup=is_lookup)
    listings = Listings.read(settings.out, settings.as_of)
    draw = Draw(as_trained, workers, scored, as_of, exclusions, listings, listed_spellings(settings.out))
    lists = steps("Draw the lists", draw.lists, standing, draws_all=draws_all)

    live = live_scoring(settings.out)
    record = Scoring(
        reading_rules=READING_RULES,
        as_of=as_of,
        cutoff=cohort.cutoff,
        horizon_days=settings.target.horizon_days if log.labels_from_log else None,
        is_replay=bool(settings.as_of) and as_of < max(log.last_day, live.as_of if live else date.min),
        is_lookup=is_lookup,
        is_preview=is_preview,
        do_not_contact_entries=exclusions.entries,
        is_demo=log.is_demo,
        run=champion.id,
        candidate=champion.chosen,
        cohort=cohort.size,
        own_meanings=as_trained.own_meanings,
        lists={name: one.facts for name, one in lists.items()},
        settings=RecordedSettings.of(settings),
        inputs=list(log.sources),
    )
    return Scored(
        record=record,
        champion=champion,
        has_forecasts=model.forecaster is not None,
        table=table,
        scores=scores,
        customers=draw.customers,
        explanations=scored.select(*PAIR, "pushes", "facts"),
        forecast=forecast,
        lists=lists,
        exclusions=exclusions,
        listings=listings,
        spellings=draw.spellings,
    )
