from dataclasses import replace
from datetime import date

import polars as pl

from features.schema import BUY
from features.staging.log import DayCount
from flows.reporting import DEMO_NOTICE
from flows.reporting.log_charts import activity, click_farming
from tests.reporting.conftest import HOSTILE, cells, chart_titles

CURVES = ["Gains", "ROC", "Precision and recall", "Calibration"]


def test_a_tmall_run_opens_with_the_answer_and_has_every_chart(tmall, open_report):
    run, training, _ = tmall
    page = open_report(run.folder / "report.html")
    assert page.inner_text("body").startswith(DEMO_NOTICE)
    assert page.locator(".answer li").all_inner_texts() == run.findings
    scatters = [f"{of}: {pair}" for of in ("Users", "Merchants") for pair in ("clicks and buys", "favorites and carts")]
    assert chart_titles(page) == [*CURVES, "Clicks", "Carts", "Buys", "Favorites", *scatters, "PCA scree plot"]

    figures = training.chosen.held_out.model_dump()
    held_out, _ = cells(page.locator("tr.chosen"))
    assert held_out[:3] == [training.chosen.name, f"{figures['rows']:,}", f"{figures['positives']:,}"]
    assert held_out[7:9] == [f"{figures['auc']:.3f}", f"{figures['auc_low']:.3f} to {figures['auc_high']:.3f}"]

    counts = page.locator("figure", has_text="Class counts").locator(".number").all_inner_texts()
    negatives, positives = training.trials[0].facts.classes_before
    assert counts == [f"{count:,}" for count in (negatives, positives, positives, positives)]
    assert page.pdf().startswith(b"%PDF")


def test_the_scatter_counts_each_user_once_and_draws_the_limits(tmall):
    study = tmall[1].study
    users = study.rows.table.unique("user_id")
    over = users.filter((pl.col("user_clicks") > 400) | (pl.col("user_buys") > 100) | (pl.col("user_favorites") > 450))
    assert [mark.name for mark in click_farming(study)[0].legend] == [
        f"{len(users) - len(over):,} users",
        f"{len(over):,} over a limit",
        "limit of 400 clicks",
        "limit of 100 buys",
    ]


def test_a_shop_gets_its_backtest_and_nothing_that_does_not_apply(shop, open_report):
    run, training, _ = shop
    page = open_report(run.folder / "report.html")
    assert chart_titles(page) == [*CURVES, "Buys"]
    assert {row[0]: row[7] for row in cells(page.locator("table").first.locator("tbody tr"))} == {
        "full/none": f"{training.chosen.held_out.auc:.3f}",
        "recency rule": f"{training.rules[0].held_out.auc:.3f}",
        "frequency rule": f"{training.rules[1].held_out.auc:.3f}",
        "RFM score": f"{training.rules[2].held_out.auc:.3f}",
        "BG/NBD": f"{training.rules[3].held_out.auc:.3f}",
    }
    forecasts = cells(page.locator("section", has_text="The forecasts").locator("tbody tr"))
    assert [row[0] for row in forecasts if row[1] == "model"] == ["prob", "expected_orders", "next_order_date"]
    text = page.inner_text("body")
    assert f"{HOSTILE}.csv" in text and "DEMO" not in text and "click farming" not in text


def test_activity_of_one_day_or_of_centuries(shop):
    today = DayCount(date(2024, 5, 1), BUY, 70)
    assert activity(replace(shop[2], daily=(today,))) == []
    (buys,) = activity(replace(shop[2], daily=(DayCount(date(1024, 5, 1), BUY, 1), today)))
    assert buys.note.startswith("71 in all, with a peak of 70") and len(buys.svg) < 100_000
