"""The paths that only large logs take, with their thresholds lowered."""

from itertools import pairwise

import polars as pl
from polars.testing import assert_frame_equal

import features
from features.cohorts import training_cohorts
from features.engine.workers import Workers
from features.settings import load_settings
from features.staging import stage
from tests.logs import SALE_DAY, random_orders, write_shop, write_tmall


def parts(out):
    """The first bucket and the piece of each file of the feature table."""
    return {tuple(map(int, path.stem.split("-")[-2:])) for path in out.glob("cache/features/*/*.arrow")}


def test_pieces_row_order_threads_and_later_events_change_nothing(tmall, tmp_path, monkeypatch):
    monkeypatch.setattr("features.table.plan.PAIRS_PER_PART", len(tmall.pairs) - 1)
    log = tmall.log.filter(pl.col("day") <= SALE_DAY).sample(fraction=1, shuffle=True, seed=0)
    assert len(log) < len(tmall.log)
    table = features.build(
        write_tmall(tmp_path / "in", log, tmall.profiles, tmall.pairs), out=tmp_path / "out", threads=3
    )
    assert parts(tmp_path / "out") == {(0, 0), (0, 1)}
    assert_frame_equal(table, tmall.table)


def test_parts_of_several_buckets_change_nothing(tmall, tmp_path, monkeypatch):
    monkeypatch.setattr("features.staging.buckets.BUCKET_EVENTS", 600)
    monkeypatch.setattr("features.table.plan.MAX_BUCKETS_PER_PART", 3)
    # One thread takes several buckets in turn.
    table = features.build(tmall.flags["data"], out=tmp_path, threads=1)
    assert parts(tmp_path) == {(0, 0), (3, 0), (6, 0)}
    assert_frame_equal(table, tmall.table)


def test_cutoffs_span_the_log_and_last_years_is_among_the_last_to_go(tmp_path, monkeypatch):
    settings = load_settings(write_shop(tmp_path, random_orders(customers=50, days=900)), out=tmp_path / "out")
    workers = Workers(settings.cache)
    log = stage(settings, workers)

    def days_back():
        return [(log.last_day - cohort.cutoff).days for cohort in training_cohorts(settings, log, workers)]

    everything = days_back()
    assert everything[:8] == [30, 40, 50, 60, 70, 80, 90, 121] and {364, 394, 728, 849} <= set(everything)
    monkeypatch.setattr("features.cohorts.backtest.MOST_ROWS", 1)
    assert days_back() == [30, 60, 364]
    monkeypatch.setattr("features.cohorts.backtest.MOST_ROWS", 400)
    some = days_back()
    assert {30, 60, 364} < set(some) < set(everything) and min(b - a for a, b in pairwise(some[1:])) > 60
