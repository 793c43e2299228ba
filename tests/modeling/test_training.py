import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from features import InputError
from features.settings import SAMPLERS, load_settings
from flows import modeling
from flows.modeling.evaluation.study import Study
from flows.modeling.model import Model
from flows.modeling.rows import Rows
from flows.modeling.training import candidates_of


@pytest.fixture(autouse=True)
def fewer_classic_rounds(monkeypatch):
    monkeypatch.setattr("flows.modeling.recipes.classic.ROUNDS", 100)


@pytest.fixture
def labelled(table):
    return table.drop_nulls("label")


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ({}, [*(f"classic/{sampler}" for sampler in SAMPLERS), "full/none"]),
        ({"sampler": "smote"}, ["classic/smote"]),
        ({"recipe": "full"}, ["full/none"]),
        ({"recipe": ["classic", "full"], "sampler": ["rose", "rose"]}, ["classic/rose", "full/rose"]),
    ],
)
def test_flags_choose_the_candidates(flags, expected):
    assert list(map(str, candidates_of(load_settings(**flags)))) == expected


def test_with_shuffled_labels_every_candidate_is_at_chance_and_at_the_base_rate(labelled):
    # Many positives, so that chance is a narrow band.
    labels = (np.random.default_rng(0).random(len(labelled)) < 0.3).astype(np.int8)
    training = modeling.train(
        labelled.with_columns(label=labels), recipe=["classic", "full"], sampler=SAMPLERS, folds=2
    )
    held_out = training.predictions.group_by("recipe", "sampler").agg(pl.len(), pl.mean("prob"))
    assert held_out["len"].to_list() == [len(labelled)] * 12
    assert held_out["prob"].to_list() == pytest.approx([labels.mean()] * 12, rel=0.1)
    assert training.metrics.filter(split="test")["auc"].to_list() == pytest.approx([0.5] * 12, abs=0.04)
    assert training.chosen.name == "full/none"


@pytest.mark.parametrize(("recipe", "sampler"), [("classic", "smote"), ("full", "none"), ("full", "smote")])
def test_a_model_repeats_and_survives_saving(table, tmp_path, recipe, sampler):
    training = modeling.train(table, recipe=recipe, sampler=sampler, folds=2, threads=2)
    shuffled = table.sample(fraction=1, shuffle=True, seed=0)
    again = modeling.train(shuffled, recipe=recipe, sampler=sampler, folds=2, threads=1)
    assert_frame_equal(training.predictions, again.predictions)

    training.model.save(tmp_path)
    scores = modeling.score(training, table)
    assert_frame_equal(scores, modeling.score(Model.load(tmp_path), table), check_exact=True)
    assert len(scores) == len(table) and scores["prob"].is_between(0, 1, closed="none").all()


def test_held_out_labels_teach_the_model_nothing(labelled, monkeypatch):
    study = Study.of(labelled, load_settings(folds=2), threads=1)
    [fold, _] = study.folds
    monkeypatch.setattr("flows.modeling.evaluation.study.split_by_group", lambda *_: [fold])
    is_test = pl.int_range(pl.len()).is_in(study.rows.numbers[fold.test].tolist())
    flipped = labelled.with_columns(label=pl.when(is_test).then(1 - pl.col("label")).otherwise("label"))
    one, other = (modeling.train(rows, recipe=["classic", "full"], sampler="none") for rows in (labelled, flipped))
    assert one.predictions["label"].to_list() != other.predictions["label"].to_list()
    assert one.predictions["prob"].to_list() == other.predictions["prob"].to_list()


def test_rows_beyond_one_batch_fit_too(labelled, monkeypatch):
    monkeypatch.setattr("flows.modeling.recipes.full.MOST_LINEAR_ROWS", 600)
    monkeypatch.setattr("flows.modeling.rows.BATCH_ROWS", 600)
    [trial] = modeling.train(labelled, recipe="full", sampler="over", folds=2).trials
    assert trial.facts.classes_after == [trial.facts.classes_before[0]] * 2
    assert trial.metrics["auc"][0] > 0.7


def test_contributions_add_up_to_the_margin(labelled):
    ranker, rows = modeling.train(labelled, recipe="full", folds=2).model.ranker, Rows.of(labelled)
    _, contributions = ranker.explain(rows)
    assert np.ptp(ranker.margins(rows) - contributions.sum(axis=1)) < 1e-4 < np.ptp(ranker.margins(rows))


@pytest.mark.parametrize(("every", "is_left_out"), [(6, True), (4, False)])
def test_blank_profiles_are_left_out_of_fitting_unless_over_a_fifth(labelled, every, is_left_out):
    rows = labelled.with_columns(has_blank_profile=pl.int_range(pl.len()) % every == 0, is_outlier=False)
    study, everyone = Study.of(rows, load_settings(), threads=1), np.arange(len(rows))
    assert len(study.fittable("classic", everyone)) == len(rows) - is_left_out * rows["has_blank_profile"].sum()
    assert len(study.fittable("full", everyone)) == len(rows)


def test_a_limit_that_takes_most_pairs_is_named(labelled):
    rows = labelled.with_columns(is_outlier=True, merchant_carts=251)
    with pytest.raises(InputError, match=r"limit of 250 carts a merchant.*\[outliers\.merchant\]"):
        modeling.train(rows, sampler="none")
    training = modeling.train(rows, folds=2)
    assert (training.chosen.name, len(training.skipped)) == ("full/none", 6)


def test_one_class_is_refused(labelled):
    with pytest.raises(InputError, match="have the label 0, and a model needs both"):
        modeling.train(labelled.with_columns(label=pl.lit(0, pl.Int8)))
