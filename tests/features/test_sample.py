"""Training on a sample of customers."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from features.cohorts import scoring_cohort, training_cohorts
from features.cohorts.sampling import sample_of_log
from features.schema import KEYS
from features.settings import load_settings
from features.table.build import build_table
from features.table.export import staged_cohorts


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
    assert_frame_equal(rows.sort(KEYS), marketplace.table.filter("is_scored").sort(KEYS))


@pytest.mark.parametrize(
    ("pairs", "positives", "expected"),
    [(15_000, 7_000, 15_000), (10**6, 500_000, 20_000), (10**6, 900_000, 50_000), (10**6, 0, 80_000)],
)
def test_the_default_sample_grows_where_an_outcome_is_rare(pairs, positives, expected):
    assert sample_of_log(load_settings(), pairs, pairs, positives).share * pairs == pytest.approx(expected)
