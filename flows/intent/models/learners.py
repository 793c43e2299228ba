"""How each of the five models learns from prepared rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier

from flows.intent.models.scorers import Gaussians, Layers, Neighbours, Scorer, Trees
from flows.modeling.evaluation.calibration import log_loss
from flows.modeling.recipes.trees import Batch, fit_trees

HIDDEN_UNITS = (16, 8)
MOST_EPOCHS = 200
PATIENCE = 8
# A smaller fall in validation loss does not extend the network's patience.
SMALLEST_GAIN = 1e-4
CURVE_ROWS = 50_000
MOST_ROUNDS = 1_000


@dataclass(frozen=True)
class TrainingData:
    """What a learner is given. Validation rows are real, at the natural class ratio."""

    rows: np.ndarray
    labels: np.ndarray
    validation: Batch
    seed: int
    threads: int | None
    is_resampled: bool
    # Logistic regression's C.
    C: float = 1.0
    # If set, XGBoost grows this many trees instead of stopping early.
    rounds: int | None = None


def fit_knn(data: TrainingData) -> Neighbours:
    return Neighbours(data.rows, data.labels)


def fit_bayes(data: TrainingData) -> Gaussians:
    bayes = GaussianNB().fit(data.rows.astype(float), data.labels)
    variances = np.maximum(bayes.var_, 1e-12)  # zero if every column is constant
    return Gaussians(priors=bayes.class_prior_.tolist(), means=bayes.theta_.tolist(), variances=variances.tolist())


def fit_logistic(data: TrainingData) -> Layers:
    fitted = LogisticRegression(C=data.C, solver="newton-cholesky").fit(data.rows, data.labels)
    return _layers([fitted.coef_.T], [fitted.intercept_])


def fit_network(data: TrainingData) -> Layers:
    """scikit-learn's own early stopping would split resampled rows and watch accuracy, so the epochs run here."""
    rows, labels = data.rows, data.labels
    network = MLPClassifier(
        HIDDEN_UNITS,
        alpha=0.1,
        learning_rate_init=0.005,
        batch_size=min(len(rows), max(256, len(rows) // 400)),
        # A generator, because a plain seed would give every epoch the same order.
        random_state=np.random.RandomState(data.seed),
    )
    every = -(-len(rows) // CURVE_ROWS)
    watched = {"train": (rows[::every], labels[::every], 0.0)}
    # A network that learns from balanced classes is judged after shifting it back to the natural ratio.
    watched["validation"] = (*data.validation[:2], _log_odds(data.validation.labels) - _log_odds(labels))
    occurs = np.expand_dims(rows.any(axis=0), 1)
    epochs, snapshots, losses = [], [], []
    for _ in range(MOST_EPOCHS):
        network.partial_fit(rows, labels, classes=[0, 1])
        # An input that never occurred, such as January, must not keep its random starting weights.
        snapshots.append(_layers([network.coefs_[0] * occurs, *network.coefs_[1:]], network.intercepts_))
        epoch: dict[str, float] = {"epoch": len(snapshots)}
        for part, (inputs, truth, shift) in watched.items():
            margins = snapshots[-1].margins(inputs) + shift
            epoch[f"{part}_loss"] = log_loss(truth, margins)
            epoch[f"{part}_accuracy"] = float(np.mean((margins > 0) == truth))
        epochs.append(epoch)
        losses.append(epoch["validation_loss"])
        if _has_stalled(losses):
            break
    return snapshots[int(np.argmin(losses))].model_copy(update={"epochs": epochs})


def fit_xgboost(data: TrainingData) -> Trees:
    parameters = {
        # Many rows need no small steps to average out their noise.
        "eta": 0.03 if len(data.rows) < 200_000 else 0.15,
        "max_depth": 5,
        "min_child_weight": 3,
        "subsample": 0.8,
        "colsample_bynode": 0.5,
        "max_bin": 64,
        "eval_metric": "auc" if data.is_resampled else "logloss",
        "seed": data.seed,
        "nthread": data.threads or 0,
    }
    validation = None if data.rounds else data.validation
    return Trees(fit_trees(lambda: [Batch(data.rows, data.labels)], parameters, data.rounds or MOST_ROUNDS, validation))


LEARNERS: dict[str, Callable[[TrainingData], Scorer]] = {
    "xgboost": fit_xgboost,
    "network": fit_network,
    "logistic": fit_logistic,
    "bayes": fit_bayes,
    "knn": fit_knn,
}


def _layers(weights: list[np.ndarray], biases: list[np.ndarray]) -> Layers:
    return Layers(weights=[layer.tolist() for layer in weights], biases=[layer.tolist() for layer in biases])


def _log_odds(labels: np.ndarray) -> float:
    return float(np.log(labels.mean() / (1 - labels.mean())))


def _has_stalled(losses: list[float]) -> bool:
    return len(losses) > PATIENCE and min(losses[-PATIENCE:]) > min(losses[:-PATIENCE]) - SMALLEST_GAIN
