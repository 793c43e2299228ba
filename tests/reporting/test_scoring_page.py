from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import polars as pl
import pytest

from features.staging.log import FileReport
from flows.campaign.effects import campaign_results
from flows.reporting.monitoring import Monitoring, latest_drift
from flows.reporting.scoring_page import write_scoring_page
from flows.score import saving
from flows.score.job import score_run
from flows.store.nights import History, Night
from tests.campaign.test_effects import campaign
from tests.reporting.conftest import HOSTILE, cells, chart_titles, workspace_of

NIGHTS = [date(2024, 1, 1) + timedelta(night) for night in range(365)]
FILES = [FileReport(Path(f"{day}.csv"), "events", "", {"read": 10, "kept": 10}, True) for day in NIGHTS]
NIGHT = Night.model_construct(decision="Kept the champion.", warnings=[HOSTILE])
DRIFT = pl.DataFrame(
    {"as_of": day, "run": "ab"[day.month > 6], "feature": feature, "psi": day.day * size}
    for day in NIGHTS
    for feature, size in {"score": 0.01, "user_buy_days": 0.02, HOSTILE: 0.001}.items()
)
RANKING = {"pairs": 3_000, "positives": 900, "auc": 0.74, "auc_low": 0.72, "auc_high": 0.76, "lift_top10": 2.1}
OUTCOMES = pl.DataFrame({"as_of": day} | RANKING for day in NIGHTS[:-90])


def scoring_of(trained, **settings):
    """The folder that `flows.score` would write, and what its page was given."""
    run, training, log = trained
    workspace, given = workspace_of(training.study.settings.model_copy(update=settings)), []
    with pytest.MonkeyPatch.context() as patch:
        for name in ("say", "attach"):
            patch.setattr(saving, name, lambda *_: None)
        patch.setattr(saving, "write_scoring_page", lambda *all: (given.extend(all[1:3]), write_scoring_page(*all)))
        return saving.save_scoring(workspace, log, score_run(workspace, log, run)).folder, *given


@pytest.fixture(scope="module")
def scoring(shop):
    return scoring_of(shop)


@pytest.fixture
def night(scoring, open_report, tmp_path):
    _, view, retention = scoring
    results = campaign_results(campaign(2_000, 0.2), NIGHTS[10])
    view = replace(view, record=view.record.model_copy(update={"inputs": FILES}), results=results)

    def night(*tables):
        write_scoring_page(path := tmp_path / "report.html", view, retention, History(NIGHT, *tables))
        return open_report(path)

    return night


def test_a_shops_page_opens_with_the_business(scoring, open_report):
    folder, view, retention = scoring
    page = open_report(folder / "report.html")
    returning = view.forecast.row(0, named=True)
    assert f"about {returning['expected']:,.0f} are expected to buy again within 90 days" in page.inner_text(".answer")
    assert f"likely {returning['low']:,.0f} to {returning['high']:,.0f}" in page.inner_text("header")
    assert page.locator("h2").all_inner_texts() == [
        *("Customers and value by segment", "Cohort retention", "Today's lists, and whether they work"),
        *("How far to trust it", "Diagnostics"),
    ]
    counts = page.locator(".shares").first.locator(".number").all_inner_texts()
    assert sum(map(int, counts)) == len(view.customers)
    assert cells(page.locator(".retention tbody tr"))[0][2] == f"{retention.cohorts[0].shares[0]:.0%}"
    assert "AUC" not in page.inner_text("body").partition("How far to trust")[0] and page.pdf().startswith(b"%PDF")


def test_tmall_has_a_page_without_money_or_verdicts(tmall, open_report):
    folder, view, _ = scoring_of(tmall)
    text = open_report(folder / "report.html").inner_text("body")
    assert "cannot tell what became of a list" in text and "spend" not in text.lower()
    assert view.lists["campaign"].rows["reason_1"].null_count() == 0


def test_a_year_of_nights(night):
    page = night(DRIFT.reverse(), OUTCOMES.reverse())
    assert len(chart_titles(page)) == 4 and page.inner_text(".warnings") == HOSTILE
    assert "no longer drawn" in page.inner_text(".works") and "It works: beside" in page.inner_text(".works .verdict")
    rows = cells(page.locator("tbody tr"))
    assert ["user_buy_days", "bought on N days", "0.600"] in rows
    assert ["2024-10-01", "3,000", "900", "0.740", "0.720 to 0.760", "2.100"] in rows
    assert rows[-1] == ["Events", "2024-01-01.csv, 2024-01-02.csv, 2024-01-03.csv and 362 more", "3,650", "3,650", "0"]


def test_forecasts_stand_beside_what_happened(night):
    figures = {"expected": 1200.4, "low": 1000.0, "high": 1500.0, "actual": 1111.0}
    totals = pl.DataFrame(
        {"as_of": day, "total": name} | figures for day in NIGHTS[:40] for name in ("orders", "spend")
    )
    page = night(DRIFT, OUTCOMES, totals)
    assert chart_titles(page)[:2] == ["Orders", "Spend"]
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
def test_only_a_night_that_changed_the_champion_is_marked(nights, expected, monkeypatch, scoring):
    drawn = []
    monkeypatch.setattr("flows.reporting.monitoring.chart", lambda title, x, y, marks: drawn.append(marks))
    Monitoring.of(History(NIGHT, drift_of(*nights.split()), OUTCOMES.clear()), scoring[1].record, 0.25)
    marked = [[(mark.at, mark.name) for mark in marks if getattr(mark, "axis", "") == "x"] for marks in drawn]
    assert marked == [[(NIGHTS[night], name) for night, name in expected]] * 2


def test_the_latest_night_has_each_feature_once():
    assert latest_drift(drift_of("ab", "b")).rows() == [("only_b", 0), ("score", 0), ("user_buy_days", 0)]
    rolled_back = [("only_c", None, 0.4), ("score", 0, 0.4), ("user_buy_days", 0, 0.4), ("only_a", 0, None)]
    assert latest_drift(drift_of("a", "bca")).rows() == rolled_back


def test_a_promotion_night_shows_both_champions_side_by_side(night):
    page = night(drift_of("a", "a", "ab"), OUTCOMES.clear())
    rows = cells(page.locator(".drift tbody tr"))
    assert [row[0] for row in rows] == ["only_a", "score", "user_buy_days", "only_b"]
    assert rows[1] == ["score", "the predicted probability", "0.000", "0.400"]


def test_the_first_night_has_no_empty_chart(night):
    page = night(pl.DataFrame(), OUTCOMES.clear())
    assert chart_titles(page) == [] and "judged 90 days after" in page.inner_text("main")


def test_figures_that_could_not_be_measured_are_left_out(night):
    unknown = dict.fromkeys(["auc", "auc_low", "auc_high"], pl.lit(None, pl.Float64))
    page = night(DRIFT.head(1), OUTCOMES.head(1).with_columns(**unknown))
    assert chart_titles(page) == ["Realised lift of the top 10%", "Drift of the scores"]
