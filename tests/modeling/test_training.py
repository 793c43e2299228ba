from functools import cache, partial

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from features import InputError
from features.catalog import CLASSIC
from features.catalog.encoded import CATEGORY_MIX
from features.settings import SAMPLERS, load_settings
from features.table.build import CONTEXT
from features.table.selection import full_features_in
from flows import modeling
from flows.modeling.evaluation.study import Study
from flows.modeling.model import Model
from flows.modeling.rows import Rows
from flows.modeling.training import candidates_of

# On so few rows, threads only wait for each other.
train = partial(modeling.train, threads=1)


@pytest.fixture(scope="module", autouse=True)
def few_rounds():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("flows.modeling.recipes.classic.ROUNDS", 20)
        patch.setattr("flows.modeling.recipes.full.SHORTEST_PATH", 0.6)
        patch.setattr("flows.modeling.recipes.full.LONGEST_PATH", 1)
        yield


@pytest.fixture(scope="module")
def narrow(table):
    """With every tenth of the full recipe's own features."""
    own = [name for name in full_features_in(table.columns) if name not in (*CLASSIC, *CONTEXT)]
    return table.drop(set(own) - set(own[::10]))


@pytest.fixture(scope="module")
def labelled(narrow):
    """Of what is target-encoded, the merchant and the item stay: they are where a label would leak."""
    return narrow.drop_nulls("label").drop(CATEGORY_MIX.name).with_columns(brand_id=1, category_id=1)


@pytest.fixture(scope="module")
def trained(narrow):
    """A candidate's training, made once."""
    return cache(lambda recipe, sampler: train(narrow, recipe=recipe, sampler=sampler, folds=2, threads=2))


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
    training = train(labelled.with_columns(label=labels), recipe=["classic", "full"], sampler=SAMPLERS, folds=2)
    held_out = training.predictions.group_by("recipe", "sampler").agg(pl.len(), pl.mean("prob"))
    assert held_out["len"].to_list() == [len(labelled)] * 12
    assert held_out["prob"].to_list() == pytest.approx([labels.mean()] * 12, rel=0.1)
    assert training.metrics.filter(split="test")["auc"].to_list() == pytest.approx([0.5] * 12, abs=0.04)
    assert training.chosen.name == "full/none"


@pytest.mark.parametrize(("recipe", "sampler"), [("classic", "smote"), ("full", "none"), ("full", "smote")])
def test_a_model_repeats_and_survives_saving(narrow, trained, tmp_path, recipe, sampler):
    training = trained(recipe, sampler)
    shuffled = narrow.sample(fraction=1, shuffle=True, seed=0)
    again = train(shuffled, recipe=recipe, sampler=sampler, folds=2, threads=1)
    assert_frame_equal(training.predictions, again.predictions)

    training.model.save(tmp_path)
    scores = modeling.score(training, narrow)
    assert_frame_equal(scores, modeling.score(Model.load(tmp_path), narrow), check_exact=True)
    assert len(scores) == len(narrow) and scores["prob"].is_between(0, 1, closed="none").all()


def test_held_out_labels_teach_the_model_nothing(labelled, monkeypatch):
    study = Study.of(labelled, load_settings(folds=2), threads=1)
    [fold, _] = study.folds
    monkeypatch.setattr("flows.modeling.evaluation.study.split_by_group", lambda *_: [fold])
    is_test = pl.int_range(pl.len()).is_in(study.rows.numbers[fold.test].tolist())
    flipped = labelled.with_columns(label=pl.when(is_test).then(1 - pl.col("label")).otherwise("label"))
    one, other = (train(rows, recipe=["classic", "full"], sampler="none") for rows in (labelled, flipped))
    assert one.predictions["label"].to_list() != other.predictions["label"].to_list()
    assert one.predictions["prob"].to_list() == other.predictions["prob"].to_list()


def test_more_pairs_of_the_same_users_do_not_narrow_an_interval(labelled):
    once = labelled.unique("user_id", keep="first", maintain_order=True).head(400)
    copies = pl.concat(once.with_columns(pl.col("merchant_id") + 10_000 * copy) for copy in range(9))
    one, many = (train(rows, sampler="none", folds=2).chosen.held_out for rows in (once, copies))
    assert many.auc_high - many.auc_low == pytest.approx(one.auc_high - one.auc_low, rel=0.25)


def test_rows_beyond_one_batch_fit_too(labelled, monkeypatch):
    monkeypatch.setattr("flows.modeling.recipes.full.MOST_LINEAR_ROWS", 600)
    monkeypatch.setattr("flows.modeling.rows.BATCH_ROWS", 600)
    [trial] = train(labelled, recipe="full", sampler="over", folds=2).trials
    assert trial.facts.classes_after == [trial.facts.classes_before[0]] * 2
    assert trial.metrics["auc"][0] > 0.65


def test_contributions_add_up_to_the_margin(narrow, trained):
    ranker, rows = trained("full", "none").model.ranker, Rows.of(narrow)
    margins, contributions = ranker.explain(rows, np.eye(len(ranker.explained), dtype=bool))
    assert margins.tolist() == ranker.margins(rows).tolist()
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
        train(rows, sampler="none")
    training = train(rows, folds=2)
    assert (training.chosen.name, len(training.skipped)) == ("full/none", 6)


def test_one_class_is_refused(labelled):
    with pytest.raises(InputError, match="have the label 0, and a model needs both"):
        train(labelled.with_columns(label=pl.lit(0, pl.Int8)))
