from datetime import date, timedelta
from pathlib import Path

import polars as pl
import pytest

from features.cohorts.cohort import CohortSize
from features.settings import Settings
from features.staging.log import FileReport
from flows.reporting.nightly_page import latest_drift, write_nightly_page
from flows.store.models import Candidate
from flows.store.nights import History, Night
from flows.store.runs import RecordedSettings
from flows.store.scorings import Scoring
from tests.reporting.conftest import HOSTILE, cells, chart_titles

NIGHTS = [date(2024, 1, 1) + timedelta(night) for night in range(365)]
SCORING = Scoring.model_construct(
    settings=RecordedSettings.of(Settings()),
    as_of=NIGHTS[-1],
    horizon_days=90,
    is_replay=False,
    is_demo=False,
    run="b",
    candidate=Candidate("full", "none"),
    cohort=CohortSize(4_200, 4_200, 0),
    inputs=[FileReport(Path(f"{day}.csv"), "events", "", {"read": 10, "kept": 10}, True) for day in NIGHTS],
)
NIGHT = Night.model_construct(decision="Kept the champion.", warnings=[HOSTILE])
DRIFT = pl.DataFrame(
    {"as_of": day, "run": "ab"[day.month > 6], "feature": feature, "psi": day.day * size}
    for day in NIGHTS
    for feature, size in {"score": 0.01, "user_buy_days": 0.02, HOSTILE: 0.001}.items()
)
RANKING = {"pairs": 3_000, "positives": 900, "auc": 0.74, "auc_low": 0.72, "auc_high": 0.76, "lift_top10": 2.1}
CAMPAIGN = {"target_users": 270, "control_users": 30, "target_rate": 0.6, "control_rate": 0.5}
EFFECT = {"effect": 0.1, "effect_low": -0.08, "effect_high": 0.28, "smallest_effect": 0.26}
OUTCOMES = pl.DataFrame({"as_of": day} | RANKING | CAMPAIGN | EFFECT for day in NIGHTS[:-90])


@pytest.fixture
def night(open_report, tmp_path):
    def night(*tables):
        write_nightly_page(path := tmp_path / "report.html", SCORING, History(NIGHT, *tables), 0.25)
        return open_report(path)

    return night


def test_a_year_of_nights(night):
    page = night(DRIFT.reverse(), OUTCOMES.reverse())
    assert len(chart_titles(page)) == 5
    assert page.locator(".tile b").all_inner_texts() == ["4,200", "0.300", "21%"]
    assert "over the limit of 0.25" in page.inner_text(".tiles") and page.inner_text(".warnings") == HOSTILE
    rows = cells(page.locator("tbody tr"))
    assert rows[0] == ["user_buy_days", "bought on N days", "0.600"]
    assert ["2024-10-01", "270", "30", "60.0%", "50.0%", "+10.0", "-8.0 to +28.0", "+26.0"] in rows
    assert rows[-1] == ["Events", "2024-01-01.csv, 2024-01-02.csv, 2024-01-03.csv and 362 more", "3,650", "3,650", "0"]


def test_forecasts_stand_beside_what_happened(night):
    figures = {"expected": 1200.4, "low": 1000.0, "high": 1500.0, "actual": 1111.0}
    totals = pl.DataFrame(
        {"as_of": day, "total": name} | figures for day in NIGHTS[:40] for name in ("orders", "spend")
    )
    page = night(DRIFT, OUTCOMES, totals)
    assert chart_titles(page)[-2:] == ["Orders", "Spend"]
    assert ["2024-02-09", "orders", "1,200", "1,000", "1,500", "1,111"] in cells(page.locator("tbody tr"))


def drift_of(*nights):
    """A night is the runs that were measured on it, in order. Each watches the score and a feature of its own."""
    return pl.DataFrame(
        {"as_of": day, "run": run, "feature": feature, "psi": 0.0 if run == runs[-1] else 0.4}
        for day, runs in zip(NIGHTS, nights, strict=False)
        for run in runs
        for feature in ("score", "user_buy_days", f"only_{run}")
    )


@pytest.mark.parametrize(
    ("nights", "expected"),
    [
        ("a a a", []),
        ("a ab b b", [(1, "new champion")]),
        ("ab b", [(0, "new champion")]),
        ("a b b", [(1, "new champion")]),
        ("a abc c", [(1, "new champion")]),
        ("a ba a", []),
        ("a ab a a", [(1, "new champion"), (2, "rollback")]),
        ("b ba ac", [(2, "new champion"), (1, "rollback")]),
    ],
)
def test_only_a_night_that_changed_the_champion_is_marked(nights, expected, monkeypatch, tmp_path):
    drawn = []
    monkeypatch.setattr("flows.reporting.nightly_page.chart", lambda title, x, y, marks: drawn.append(marks))
    monkeypatch.setattr("flows.reporting.nightly_page.write_page", lambda *_, **__: None)
    write_nightly_page(tmp_path, SCORING, History(NIGHT, drift_of(*nights.split()), OUTCOMES.clear()), 0.25)
    marked = [[(mark.at, mark.name) for mark in marks if getattr(mark, "axis", "") == "x"] for marks in drawn]
    assert marked == [[(NIGHTS[night], name) for night, name in expected]] * 2


def test_the_latest_night_has_each_feature_once():
    assert latest_drift(drift_of("ab", "b")).rows() == [("only_b", 0), ("score", 0), ("user_buy_days", 0)]
    rolled_back = [("only_c", None, 0.4), ("score", 0, 0.4), ("user_buy_days", 0, 0.4), ("only_a", 0, None)]
    assert latest_drift(drift_of("a", "bca")).rows() == rolled_back


def test_a_promotion_night_shows_both_champions_side_by_side(night):
    page = night(drift_of("a", "a", "ab"), OUTCOMES.clear())
    rows = cells(page.locator("table").first.locator("tbody tr"))
    assert [row[0] for row in rows] == ["only_a", "score", "user_buy_days", "only_b"]
    assert rows[1] == ["score", "the predicted probability", "0.000", "0.400"]
    assert "0.000 is the drift of the scores" in " ".join(page.inner_text(".tiles").split())


def test_the_first_night_has_no_empty_chart(night):
    page = night(pl.DataFrame(), OUTCOMES.clear())
    assert chart_titles(page) == [] and "judged 90 days after" in page.inner_text("main")


def test_figures_that_could_not_be_measured_are_left_out(night):
    unknown = dict.fromkeys([*EFFECT, "control_rate", "auc", "auc_low", "auc_high"], pl.lit(None, pl.Float64))
    page = night(DRIFT.head(1), OUTCOMES.head(1).with_columns(**unknown))
    assert chart_titles(page) == ["Drift of the scores", "Realised lift of the top 10%"]
