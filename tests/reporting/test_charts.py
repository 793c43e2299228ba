from xml.etree import ElementTree

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from flows.modeling.evaluation.metrics import recall_at
from flows.reporting.charts import Axis, chart, compact
from flows.reporting.curves import down_the_list, reliability
from flows.reporting.marks import Cloud, Line
from tests.reporting.conftest import HOSTILE


def test_a_cloud_of_millions_is_small_and_keeps_a_lone_outlier():
    x, y = np.random.default_rng(0).uniform(0, 10, (2, 2_000_000))
    x[1_234], y[1_234] = 10.5, 0.25
    dots, counts = Cloud(x, y).dots()
    assert counts.sum() == len(x) and counts[(dots == (10.5, 0.25)).all(axis=1)].tolist() == [1]
    assert len(chart("Cloud", Axis("x"), Axis("y"), [Cloud(x, y)]).svg) < 200_000


def test_labels_stay_text_and_a_chart_repeats_exactly():
    first, second = (chart("Line", Axis(HOSTILE), Axis("y"), [Line([1, 2], [3, 4])]).svg for _ in range(2))
    assert first == second and HOSTILE in ElementTree.fromstring(str(first)).itertext()


@pytest.mark.parametrize("decimals", [1, 9])
def test_curves_agree_with_the_metrics_with_and_without_ties(decimals):
    random = np.random.default_rng(0)
    prob = random.random(20_000).round(decimals)
    labels = (random.random(len(prob)) < prob).astype(int)
    rows, hits = down_the_list(labels, prob)
    misses, found = rows - hits, hits / labels.sum()
    assert np.trapezoid(found, misses / misses[-1]) == pytest.approx(roc_auc_score(labels, prob), abs=1e-3)
    assert np.interp(0.1, rows / len(prob), found) == pytest.approx(recall_at(labels, prob, 0.1))
    predicted, happened = reliability(labels, prob)
    assert happened == pytest.approx(predicted, abs=0.03)


def test_reliability_never_splits_a_tie():
    predicted, happened = reliability(np.array([0, 0, 0, 1, 1, 0]), np.array([0.2] * 4 + [0.7] * 2))
    assert predicted == pytest.approx([0.2, 0.7]) and happened.tolist() == [0.25, 0.5]


def test_compact_numbers():
    assert [compact(value) for value in (-1e-17, 0.1 + 0.2, 250, 4_000, 1.5e6)] == ["0", "0.3", "250", "4k", "1.5M"]
