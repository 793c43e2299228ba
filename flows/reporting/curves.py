"""How well held-out rows were ranked: ROC, precision-recall, gains and calibration, for any set of models."""

from itertools import cycle

import numpy as np
import polars as pl
from sklearn.metrics import confusion_matrix_at_thresholds

from flows.reporting.charts import Axis, Chart, chart
from flows.reporting.marks import BLUE, GREY, RIVALS, Guide, Line

POINTS, GROUPS = 200, 10


def curves(predictions: dict[str, pl.DataFrame], chosen: str, positives: str) -> list[Chart]:
    """`predictions` has each model's `label` and `prob` on the same rows. `positives` says what a label of 1 is."""
    colors, lines = cycle(RIVALS), []
    # The chosen model comes last, to lie on top.
    for name in sorted(predictions, key=lambda name: name == chosen):
        labels, prob = (predictions[name][column].to_numpy() for column in ("label", "prob"))
        color, width = (BLUE, 2.4) if name == chosen else (next(colors), 1.1)
        rows, hits = down_the_list(labels, prob)
        misses, found = rows - hits, hits / hits[-1]
        points = [(misses / misses[-1], found), (found[1:], hits[1:] / rows[1:]), (rows / rows[-1], found)]
        ranking = [Line(x, y, width, name=name, color=color) for x, y in points]
        lines.append([*ranking, Line(*reliability(labels, prob), width, has_dots=True, name=name, color=color)])
    roc, precision, gains, calibration = zip(*lines, strict=True)

    chance, recall = Guide("diagonal", name="chance", color=GREY), _share(f"{positives} found")
    top = 1.05 * max(max(line.x.max(), line.y.max()) for line in calibration)
    return [
        chart(
            "Gains",
            _share("share of the list, from the top"),
            recall,
            [*gains, chance],
            "How many you reach by contacting the top of the list.",
        ),
        chart("ROC", _share("others wrongly picked"), recall, [*roc, chance], "The area under a curve is its AUC."),
        chart(
            "Precision and recall",
            recall,
            Axis("picks that are right", "share", 0),
            [*precision, Guide("y", labels.mean(), name="chance", color=GREY)],
            "Finding more means being right less often.",
        ),
        chart(
            "Calibration",
            Axis("predicted probability", "share", 0, top),
            Axis("share that happened", "share", 0, top),
            [*calibration, Guide("diagonal", name="exact", color=GREY)],
            "On the diagonal, a probability means what it says.",
        ),
    ]


def down_the_list(labels: np.ndarray, prob: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows and positives so far, at even steps from the top. Tied rows share their positives evenly."""
    _, misses, _, hits, _ = confusion_matrix_at_thresholds(labels, prob)
    rows = np.linspace(0, len(labels), POINTS + 1)
    return rows, np.interp(rows, np.r_[0, misses + hits], np.r_[0, hits])


def reliability(labels: np.ndarray, prob: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean probability and the share of positives in each tenth of the list. Tied rows stay together."""
    group = np.searchsorted(np.quantile(prob, np.arange(1, GROUPS) / GROUPS), prob)
    sizes, predicted, happened = (np.bincount(group, weights) for weights in (None, prob, labels))
    return predicted[sizes > 0] / sizes[sizes > 0], happened[sizes > 0] / sizes[sizes > 0]


def _share(label: str) -> Axis:
    return Axis(label, "share", 0, 1.01)
