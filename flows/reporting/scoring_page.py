"""The page of one scoring: the business first, then how far to trust it, and the diagnostics last."""

from pathlib import Path

import polars as pl

from features.cohorts.retention import Retention
from flows.campaign.audiences import WORDS
from flows.campaign.segments import SEGMENTS
from flows.modeling.forecasts.backtest import MODEL
from flows.modeling.forecasts.targets import TARGETS
from flows.reporting.forecasts import in_whole_units
from flows.reporting.page import TEMPLATES, files_read, write_page
from flows.reporting.scoring_summary import ScoringView
from flows.reporting.verdicts import figure
from flows.store.nights import History
from flows.store.runs import Run

BACKTEST = "forecast_metrics.csv"


def write_scoring_page(path: Path, view: ScoringView, retention: Retention | None, history: History | None) -> None:
    """It names no customer, and so no campaign's `where` either."""
    record, limit, monitoring = view.record, view.settings.nightly.drift_limit, None
    if history and history.night:
        # Only now: matplotlib takes half a second to import.
        from flows.reporting.monitoring import Monitoring

        monitoring = Monitoring.of(history, record, limit)
    write_page(
        path,
        TEMPLATES / "scoring.html",
        is_demo=record.is_demo,
        view=view,
        record=record,
        totals={} if view.forecast is None else view.forecast.rows_by_key("total", named=True, unique=True),
        counted="customers" if view.customers["merchant_id"].n_unique() == 1 else "customer-merchant pairs",
        segments=by_segment(view.customers),
        retention=retention,
        audiences=WORDS,
        figure=figure,
        backtest=_backtest(view.champion),
        monitoring=monitoring,
        limit=limit,
        files=files_read(record.inputs),
    )


def by_segment(customers: pl.DataFrame) -> list[dict[str, object]]:
    """Their number, and the sum of each figure that the log supports."""
    figures = [name for name in ("prob", "expected_orders", "expected_spend", "spend") if name in customers.columns]
    known = [name for name in figures if customers[name].count()]
    sums = customers.group_by("segment").agg(pl.sum(*known), customers=pl.len())
    rows = sums.rows_by_key("segment", named=True, unique=True)
    return [{"name": name, "meaning": words} | rows[name] for name, words in SEGMENTS.items() if name in rows]


def _backtest(champion: Run) -> pl.DataFrame | None:
    """The totals that it forecast for its held-out days, beside the real ones."""
    if not champion.is_intact(BACKTEST):
        return None
    figures = pl.read_csv((champion.folder / BACKTEST).read_bytes()).filter(by=MODEL).drop_nulls("actual")
    totals = {target.name: target.total.replace("_", " ") for target in TARGETS if target.total}
    total = pl.col("forecast").replace(totals).alias("total")
    return in_whole_units(figures).select(total, "expected", "actual", "low", "high")
