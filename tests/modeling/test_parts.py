import os
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from scipy.special import expit
from scipy.stats import norm
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, fbeta_score, roc_auc_score
from sklearn.preprocessing import minmax_scale

from features import InputError
from features.settings import SAMPLERS
from flows.modeling.evaluation.calibration import calibrate
from flows.modeling.evaluation.metrics import auc_interval, best_threshold, clearly_better, measure, recall_at
from flows.modeling.evaluation.splits import split_by_group, split_by_time
from flows.modeling.recipes.classic import Projection
from flows.modeling.recipes.encoding import Encoding
from flows.modeling.recipes.linear import Linear
from flows.modeling.recipes.objectives import Problem, logistic
from flows.modeling.recipes.samplers import resample
from flows.modeling.rows import Rows


def scored(seed, rows=2_000, slope=1.0):
    random = np.random.default_rng(seed)
    margins = random.normal(size=rows)
    return (random.random(rows) < expit(slope * margins - 2)).astype(np.int8), margins


def test_figures_agree_with_scikit_learn():
    labels, margins = scored(0)
    prob = expit(margins).round(1)
    figures = measure(labels, prob, prob >= 0.6)
    assert figures["auc"] == pytest.approx(roc_auc_score(labels, prob))
    assert figures["f1"] == pytest.approx(f1_score(labels, prob >= 0.6))
    assert figures["f2"] == pytest.approx(fbeta_score(labels, prob >= 0.6, beta=2))
    assert best_threshold(labels, prob) == max(np.unique(prob), key=lambda cut: f1_score(labels, prob >= cut))


def test_the_auc_interval_covers_the_truth_19_times_in_20():
    truth = roc_auc_score(*scored(999, rows=500_000))
    intervals = [auc_interval(*scored(seed, rows=600)) for seed in range(300)]
    assert 0.92 < np.mean([low < truth < high for _, low, high in intervals]) < 0.98


def clustered(seed, pairs, users=100):
    """Labels, users and two equally good scores. Much of a label, and of each score's error, is the user's own."""
    random = np.random.default_rng(seed)
    user = random.permutation(np.repeat(np.arange(users), np.resize(pairs, users)))
    labels = (random.random(len(user)) < random.beta(0.5, 1.5, users)[user]).astype(np.int8)
    scores = [labels + 0.8 * random.normal(size=users)[user] + 0.6 * random.normal(size=len(user)) for _ in range(2)]
    return labels, user, *scores


@pytest.mark.parametrize("pairs", [10, (1, 1, 2, 16)])
def test_with_many_pairs_a_user_the_interval_and_the_paired_test_err_once_in_20(pairs):
    truth, covered, alarms = norm.cdf(0.5**0.5), [], []
    for seed in range(300):
        labels, users, one, other = clustered(seed, pairs)
        _, low, high = auc_interval(labels, one, users)
        covered.append(low < truth < high)
        alarms.append(clearly_better(labels, one, other, users) or clearly_better(labels, other, one, users))
    assert 0.91 < np.mean(covered) < 0.98 and 0.02 < np.mean(alarms) < 0.08


def test_one_row_a_user_gives_delongs_interval_and_copies_of_it_add_nothing():
    # The placements are 1/3, 1, 1 and 1, 2/3, 2/3, so the variance is 4/81 + 1/81.
    labels, scores, users = np.array([0, 1, 0, 0, 1, 1]), np.arange(6), np.array(list("fedcba"), object)
    expected = pytest.approx((7 / 9, 7 / 9 - 1.959964 * 5**0.5 / 9, 1))
    assert auc_interval(labels, scores) == expected
    assert auc_interval(labels, scores, users) == expected
    assert auc_interval(*(np.tile(column, 10) for column in (labels, scores, users))) == expected


def test_the_rows_of_one_user_prove_nothing():
    labels, margins = scored(0)
    assert auc_interval(labels, margins, np.zeros(len(labels)))[1:] == (0, 1)


def test_a_clear_gap_must_also_pass_the_margin():
    labels, margins = scored(0)
    gap, blind = roc_auc_score(labels, margins) - 0.5, np.zeros(len(labels))
    assert clearly_better(labels, margins, blind, margin=gap - 0.001)
    assert not clearly_better(labels, margins, blind, margin=gap + 0.001)
    assert not clearly_better(labels, margins, blind, z=100)


def test_ties_give_no_lift_and_noise_is_not_clearly_better():
    labels, margins = scored(0)
    assert recall_at(np.sort(labels), np.zeros(len(labels)), 0.1) == pytest.approx(0.1)
    noise = np.random.default_rng(1).normal(size=len(labels))
    assert clearly_better(labels, margins, noise)
    assert not clearly_better(labels, margins, margins + noise / 50)


def test_calibration_finds_the_slope_and_never_slopes_down():
    labels, margins = scored(0, rows=50_000, slope=0.5)
    fit = calibrate(labels, margins)
    assert (fit.slope, fit.intercept) == pytest.approx((0.5, -2), abs=0.05)
    backwards = calibrate(labels, -margins)
    assert (np.diff(backwards(np.linspace(-5, 5, 100))) > 0).all()
    assert backwards(-margins).mean() == pytest.approx(labels.mean())


@pytest.mark.parametrize(
    ("sampler", "counts"),
    list(zip(SAMPLERS, [[90, 10], [90, 90], [10, 10], [50, 50], [90, 90], [90, 90]], strict=True)),
)
def test_a_sampler_balances_repeatably_and_leaves_its_input_alone(sampler, counts):
    rows, labels = np.random.default_rng(0).normal(size=(100, 3)), np.repeat([0, 1], [90, 10])
    before = rows.copy()
    sampled, sampled_labels = resample(sampler, rows, labels, seed=1)
    assert np.bincount(sampled_labels).tolist() == counts
    assert np.array_equal(sampled, resample(sampler, rows, labels, seed=1)[0])
    assert np.array_equal(rows, before)
    assert np.isin(sampled, rows).all() == (sampler not in ("smote", "rose"))


def test_smote_names_its_minimum():
    with pytest.raises(InputError, match="at least 6 training rows of the rarer class, and there are 5"):
        resample("smote", np.zeros((25, 2)), np.repeat([0, 1], [20, 5]), seed=0)


def test_folds_keep_users_together_and_classes_even():
    labels, _ = scored(0)
    users = np.random.default_rng(0).integers(1_500, size=len(labels))
    folds = split_by_group(labels, users, seed=0, folds=5)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(labels)))
    for fold in folds:
        fit, validation, test = (set(users[part]) for part in (fold.fit, fold.validation, fold.test))
        assert not (fit & validation or fit & test or validation & test)
        assert labels[fold.test].sum() == pytest.approx(labels.sum() / 5, abs=3)


def test_a_time_split_trains_only_on_labels_known_by_the_later_cutoff():
    cutoffs, labels = np.repeat(np.arange(0, 100, 10), 100), np.arange(1_000) % 2
    fold = split_by_time(cutoffs, cutoffs + 30, labels, np.arange(1_000), seed=0)
    latest = {part: int(cutoffs[rows].max()) for part, rows in vars(fold).items()}
    assert latest == {"test": 90, "train": 60, "validation": 60, "fit": 30}


def test_the_projection_is_min_max_scaling_then_pca():
    matrix = np.random.default_rng(0).gamma(1, [1, 5, 50, 2, 9, 300], size=(500, 6))
    expected = PCA(4).fit_transform(minmax_scale(matrix))
    assert Projection.fit(matrix, 4)(matrix) == pytest.approx(expected, abs=1e-5)


def test_the_linear_model_is_ridge_logistic_regression():
    labels, margins = scored(0)
    random = np.random.default_rng(1)
    dense = np.column_stack([margins, margins + random.normal(size=len(labels))]).clip(-3, 3).astype(np.float32)
    groups = np.eye(5)[random.integers(5, size=len(labels))]
    ours = Linear.fit(dense, sparse.csr_array(groups), np.full(7, 0.1), Problem.of(logistic, labels))
    theirs = LogisticRegression(C=0.01, tol=1e-8).fit(np.hstack([dense, groups]), labels)
    assert np.r_[ours.weights, ours.effects] == pytest.approx(theirs.coef_[0], abs=2e-3)


def test_a_target_encoding_is_smoothed_and_never_sees_its_own_user():
    table = pl.DataFrame({"user_id": [1, 1, 2, 3], "merchant_id": [7, 7, 8, 9], "label": [1, 1, 0, 0]})
    rows = Rows.of(table)
    encoding = Encoding.fit(rows, ["merchant_id"])
    assert encoding.rates_out_of_fold(rows, encoding.members(rows), seed=0).ravel().tolist() == [0.5] * 4
    others = Rows.of(pl.DataFrame({"merchant_id": [7, 99, None]}))
    assert encoding.rates(encoding.members(others)).ravel() == pytest.approx([(2 + 15) / 32, 0.5, 0.5])


def test_what_a_new_models_trees_read_does_not_depend_on_the_processor():
    script = (
        "import sys, numpy; from flows.modeling.recipes.model_inputs import Standardiser;"
        "counts = numpy.arange(3000, dtype='f4').reshape(-1, 3);"
        "sys.stdout.buffer.write(Standardiser.fit(counts)(counts).tobytes())"
    )
    unrestricted = os.environ | {"NPY_DISABLE_CPU_FEATURES": ""}
    outputs = [subprocess.check_output([sys.executable, "-c", script], env=env) for env in (os.environ, unrestricted)]
    assert len(outputs[0]) == 12_000 and outputs[0] == outputs[1]
