import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import confusion_matrix, roc_auc_score
from sklearn.naive_bayes import GaussianNB

from features.errors import InputError
from features.settings import SAMPLERS
from flows.intent.layout import COLUMNS, LABEL, MONTHS
from flows.intent.models.comparison import Comparison
from flows.intent.models.learners import PATIENCE, TrainingData, fit_bayes, fit_network
from flows.intent.models.preparation import fit_logs, fit_selected
from flows.intent.settings import MODELS, IntentSettings, Selected
from flows.intent.visits import read_visits
from flows.modeling.evaluation.calibration import log_loss
from flows.modeling.recipes.trees import Batch
from tests.intent.conftest import compare


@pytest.fixture(scope="module")
def data(table):
    rows, labels = fit_logs(table)(table), table[LABEL].cast(pl.Int8).to_numpy()
    return TrainingData(rows[:1500], labels[:1500], Batch(rows[1500:], labels[1500:]), 0, 1, is_resampled=False)


def test_every_model_is_judged_on_the_same_real_rows(outcome, table):
    held_out = outcome.predictions.partition_by("model", as_dict=True)
    rows = held_out["knn",]["row"]
    assert len(rows) == rows.n_unique() == 500
    for (name,), part in held_out.items():
        figures = outcome.metrics.row(by_predicate=pl.col("model") == name, named=True)
        assert part["row"].equals(rows) and part["label"].to_list() == table[LABEL][rows].to_list()
        assert figures["auc"] == pytest.approx(roc_auc_score(part["label"], part["prob"]))
        assert figures["auc"] > {"knn": 0.55, "bayes": 0.75}.get(name, 0.85)
        counts = confusion_matrix(part["label"], part["prob"] >= figures["threshold"]).ravel().tolist()
        assert counts == [
            figures[n] for n in ("true_negatives", "false_positives", "false_negatives", "true_positives")
        ]
    assert outcome.metrics.filter(model="logistic at 0.5")["threshold"].item() == 0.5


def test_the_order_of_rows_changes_nothing(outcome, table):
    assert_frame_equal(compare(table.reverse()).metrics, outcome.metrics)


@pytest.mark.parametrize("name", MODELS)
def test_nothing_is_learnt_from_held_out_rows(table, name):
    comparison = Comparison(table, IntentSettings(test_size=0.25, threads=1, prepare="selected"))
    (fold,), trainer = comparison.folds, comparison.trainer
    is_held_out = pl.int_range(pl.len()).is_in(fold.test.tolist())
    spoilt = trainer.visits.with_columns(pl.when(is_held_out).then(pl.all().reverse()).otherwise(pl.all()))
    flipped = np.where(np.isin(np.arange(len(table)), fold.test), 1 - trainer.labels, trainer.labels)
    honest, misled = (
        each.refit(each.fit_best(name, fold), fold, fold.train)
        for each in (trainer, type(trainer)(spoilt, flipped, trainer.settings))
    )
    assert honest.threshold == misled.threshold
    assert honest.probabilities(table).tolist() == misled.probabilities(table).tolist()


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_probabilities_keep_the_natural_class_ratio(table, sampler):
    held_out = compare(table, model="network", prepare="logs", sampler=sampler).predictions
    assert held_out["prob"].mean() == pytest.approx(held_out["label"].mean(), abs=0.04)


def test_the_network_keeps_its_best_epoch_and_ignores_months_it_never_saw(data, table):
    network, preparation = fit_network(data), fit_logs(table)
    losses = [epoch["validation_loss"] for epoch in network.epochs]
    assert [len(biases) for biases in network.biases] == [16, 8, 1]
    assert len(losses) > PATIENCE and losses[-1] > min(losses)
    rows, labels, _ = data.validation
    shift = np.log(labels.mean() / (1 - labels.mean()) * (1 - data.labels.mean()) / data.labels.mean())
    assert log_loss(labels, network.margins(rows) + shift) == pytest.approx(min(losses))
    assert preparation.levels["Month"] == list(MONTHS)
    january, blank = (preparation(table.with_columns(Month=pl.lit(month, pl.String))) for month in ("jan", None))
    assert network.margins(january) == pytest.approx(network.margins(blank))


def test_bayes_gives_the_log_odds_of_scikit_learn(data):
    joint = GaussianNB().fit(data.rows.astype(float), data.labels).predict_joint_log_proba(data.rows)
    assert np.sinh(fit_bayes(data).margins(data.rows)) == pytest.approx(joint[:, 1] - joint[:, 0], rel=1e-5)


def test_the_published_preparation():
    labels = np.array([0] * 10 + [1] * 10)
    signal = np.array([1, 2, 3, 4, 1, 2, 3, 4, 2, 30, *[20] * 9, 90], float)
    visits = pl.DataFrame(
        {
            "Administrative_Duration": signal,
            "Informational_Duration": 1.0,
            "ProductRelated": signal - 4 * labels,  # collinear with the durations, and weaker
            "SpecialDay": np.tile([0.0, 1.0], 10),  # no bearing on the label
        }
    )
    preparation, kept = fit_selected(visits, labels, Selected(duration_weights=(2, 3, 1)))
    (term,) = preparation.terms
    assert (term.name, term.weights) == ("total_duration", {"Administrative_Duration": 2, "Informational_Duration": 3})
    assert np.flatnonzero(~kept).tolist() == [9]
    assert term.mean == pytest.approx(2 * signal[kept].mean() + 3)


def test_few_purchases_mean_five_folds_and_still_train(table):
    few = pl.concat([table.filter(LABEL).head(8), table.filter(~pl.col(LABEL)).head(40)])
    result = compare(few.with_columns(Browser=pl.lit(None, pl.String)), test_size=None)
    assert result.split["folds"] == 5 and result.metrics["rows"].to_list() == [48] * 6


@pytest.mark.parametrize("rows", [0, 1, 500])
def test_one_class_is_refused(table, rows):
    with pytest.raises(InputError, match="too few of one class"):
        Comparison(table.filter(~pl.col(LABEL)).head(rows), IntentSettings())


def test_a_column_that_is_left_out_is_not_needed(table):
    result = compare(table, model=("network", "knn"), without="pagevalues")
    assert {tuple(model.preparation.columns) for model in result.models.values()} == {COLUMNS[:8] + COLUMNS[9:]}


def test_accuracy_on_the_real_file(real_data):
    table = read_visits(real_data / "online-shoppers/shopping.csv").table
    metrics = compare(table, model=("xgboost", "network"), prepare="logs", folds=5, test_size=None).metrics
    assert metrics["auc"].min() > 0.925 and metrics["average_precision"].max() > 0.755
