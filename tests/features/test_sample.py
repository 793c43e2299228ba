"""Training on a sample of customers."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from features.cohorts import scoring_cohort, training_cohorts
from features.cohorts.sampling import rows_wanted
from features.schema import KEYS
from features.settings import load_settings
from features.table.build import build_table
from features.table.export import staged_cohorts
from tests.logs import random_orders, write_shop


def sampled(built, cohorts_of=training_cohorts, **flags):
    settings = load_settings(**built.flags, **flags)
    with staged_cohorts(settings) as (log, _, recipe, workers):
        cohorts = cohorts_of(settings, log, workers)
        table = build_table(settings, log, cohorts if isinstance(cohorts, list) else [cohorts], recipe, workers)
        return table.scan().collect()


@pytest.mark.parametrize("log", ["tmall", "marketplace"])
@pytest.mark.usefixtures("one_training_cutoff")
def test_a_sample_has_whole_customers_whose_features_still_see_everyone(request, log):
    built = request.getfixturevalue(log)
    rows, other = (sampled(built, sample_customers=12, seed=seed) for seed in (0, 1))
    assert 4 <= rows["user_id"].n_unique() <= 20
    assert set(rows["user_id"]) != set(other["user_id"])
    theirs = built.table.filter(pl.col("user_id").is_in(rows["user_id"].implode()), pl.col("label").is_not_null())
    assert_frame_equal(rows.sort(KEYS), theirs.sort(KEYS))


def test_scoring_takes_no_sample(marketplace):
    rows = sampled(marketplace, scoring_cohort, sample_customers=12)
    assert_frame_equal(
        rows.sort(KEYS), marketplace.table.filter("is_scored").drop(pl.col("^label_(orders|spend|.*days)$")).sort(KEYS)
    )


@pytest.mark.parametrize(("positives", "expected"), [(500_000, 150_000), (900_000, 300_000), (0, 400_000)])
def test_the_default_sample_grows_where_an_outcome_is_rare(positives, expected):
    assert rows_wanted(10**6, positives) == expected


def test_many_customers_give_way_to_a_dozen_cutoffs(tmp_path, monkeypatch):
    monkeypatch.setattr("features.cohorts.backtest.rows_wanted", lambda *_: 1_200)
    settings = load_settings(write_shop(tmp_path, random_orders(days=800)), out=tmp_path / "out")
    with staged_cohorts(settings) as (log, of_everyone, _, workers):
        cohorts = training_cohorts(settings, log, workers)
    assert len(cohorts) == 12 < len(of_everyone)
    assert cohorts[0].pairs == pytest.approx(100, rel=0.25) and of_everyone[0].pairs > 400
