from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from flows.intent.layout import COLUMNS, LABEL, NUMBERS
from flows.intent.pages.intent_page import write_intent_page
from flows.intent.pages.visit_charts import correlations, leading_columns, purchase_rates
from flows.intent.visits import demo_visits
from tests.intent.conftest import compare
from tests.reporting.conftest import HOSTILE, cells, chart_titles


@pytest.fixture(scope="module")
def visits():
    demo = demo_visits([*COLUMNS, LABEL], seed=0)
    return replace(demo, table=demo.table.head(1_000))


@pytest.fixture(scope="module")
def outcome(visits):
    return compare(visits.table, model=("network", "logistic", "knn"), prepare="logs")


def test_the_page_has_every_chart_and_the_right_counts(visits, outcome, open_report, tmp_path):
    write_intent_page(path := tmp_path / "report.html", visits, outcome)
    page = open_report(path)
    titles = chart_titles(page)
    assert titles[:6] == ["Gains", "ROC", "Precision and recall", "Calibration", "Loss", "Accuracy"]
    assert [sum(word in title for title in titles) for word in (" by class", " against ")] == [4, 6]
    assert page.locator(".demo").is_visible() and outcome.champion in page.inner_text(".answer li")

    shown = [int(text.split()[0]) for text in page.locator(".confusion td[style]").all_inner_texts()]
    counts = outcome.metrics.select("true_negatives", "false_positives", "false_negatives", "true_positives")
    assert shown == counts.to_numpy().ravel().tolist()
    r = np.corrcoef(visits.table.select(*NUMBERS, LABEL).cast(pl.Float64).to_numpy().T)[-1]
    assert [float(cell) for cell in cells(page.locator(".correlations tr"))[-1][1:]] == pytest.approx(r, abs=0.005)


def test_hostile_text_and_blank_or_constant_columns(visits, outcome, open_report, tmp_path):
    table = visits.table.select(
        LABEL,
        VisitorType=pl.lit("<img src=x>"),
        Month=pl.lit(None, pl.String),
        SpecialDay=0.0,
        BounceRates=pl.lit(None, pl.Float64),
        PageValues=pl.when(LABEL).then("PageValues"),
        ExitRates=pl.when(pl.col("Weekend") == "0").then("ExitRates"),
    )
    odd = replace(visits, table=table, name=HOSTILE + "x" * 200, is_demo=False)
    write_intent_page(path := tmp_path / "report.html", odd, replace(outcome, epochs=[]))
    page = open_report(path)
    assert chart_titles(page)[4:] == ["ExitRates by class"]
    assert all(text in page.inner_text("body") for text in (HOSTILE, "<img src=x> (1,000)", "blank (1,000)"))


def test_leading_columns_are_the_most_correlated_either_way():
    table = pl.DataFrame(
        {
            "Administrative": [1.0, 2, 3, 2],
            "ExitRates": [9.0, 8, None, 1],
            "SpecialDay": [0.0] * 4,
            LABEL: [False, False, True, True],
        }
    )
    assert leading_columns(correlations(table)) == ["ExitRates", "Administrative"]


def test_months_come_in_calendar_order():
    table = pl.DataFrame({"Month": ["dec", None, "dec", "feb"], LABEL: [True, False, False, True]})
    assert purchase_rates(table, "Month") == [("feb", 1, 1.0), ("dec", 2, 0.5), ("blank", 1, 0.0)]
