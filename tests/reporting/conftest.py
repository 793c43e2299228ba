import os
import shutil
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import sync_playwright

from features.demo import write_demo
from features.engine.workers import Workers
from features.settings import load_settings
from features.staging import stage
from flows.runtime.workspace import Workspace
from flows.train import job as training_run

# A valid file name that would end a tag, run a script, start mathtext or be filled as a template.
HOSTILE = "\"'><img src=x onerror=alert(1)> $x^$ {{ 7 }} &lt;"
QUIET = (
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)
PHONE, LAPTOP = 360, 1280
# Data is told from axes and guides by its colour.
DRAWINGS = """[...document.querySelectorAll('.drawing')].map(chart => ({
    width: chart.querySelector('svg').getBoundingClientRect().width,
    labels: chart.querySelectorAll('text').length,
    marks: chart.querySelectorAll('[style*="#0b62a4"], [style*="#e69f00"]').length,
}))"""


@pytest.fixture(scope="package")
def browser():
    if not (program := os.environ.get("CHROMIUM") or shutil.which("chromium")):
        pytest.skip("chromium is not on PATH, and CHROMIUM does not name it")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def open_report(browser):
    """Opens a report, checks what must hold for every one, and returns the page."""
    page, complaints, requests = browser.new_page(offline=True), [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error.message))
    page.on("request", lambda request: requests.append(request.url))

    def open_report(path):
        requests.clear()
        page.goto(path.as_uri())
        for width in (PHONE, LAPTOP):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") == width
            for drawing in page.evaluate(DRAWINGS):
                assert drawing["width"] > 150 and drawing["labels"] > 3 and drawing["marks"]
        assert (complaints, requests) == ([], [path.as_uri()])
        assert not page.locator("script, img").count()
        assert not {"nan", "None", "inf"} & set(page.inner_text("body").split())
        assert path.stat().st_size < 3_000_000
        return page

    yield open_report
    page.close()


def chart_titles(page):
    return page.eval_on_selector_all(".drawing", "charts => charts.map(chart => chart.ariaLabel)")


def cells(rows):
    return [[cell.strip() for cell in row.split("\t")] for row in rows.all_inner_texts()]


def workspace_of(settings):
    """Without Prefect."""

    def steps(title, work, *arguments, **keywords):
        return work(*arguments, **keywords)

    steps.seconds = {}
    return Workspace(settings, Workers(settings.cache, 1), steps)


def train_without_prefect(**flags):
    """The run that `flows.train` would write, its training and its log."""
    workspace = workspace_of(load_settings(**flags))
    log = stage(workspace.settings, workspace.workers)
    with pytest.MonkeyPatch.context() as patch:
        for name in ("say", "attach"):
            patch.setattr(training_run, name, lambda *_: None)
        patch.setattr("flows.modeling.recipes.classic.ROUNDS", 20)
        patch.setattr("flows.modeling.recipes.full.LONGEST_PATH", 1)
        patch.setattr("flows.modeling.recipes.full.SHORTEST_PATH", 0.6)
        return *training_run.train_run(workspace, log), log


@pytest.fixture(scope="package")
def tmall(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tmall")
    write_demo(folder / "data", scale=0.004)
    (config := folder / "limits.toml").write_text("[outliers.user]\nclicks = 400\n")
    return train_without_prefect(
        config=config, data=folder / "data", out=folder / "out", sampler=["none", "under"], folds=2
    )


@pytest.fixture(scope="package")
def shop(tmp_path_factory):
    """A single shop with purchases only."""
    folder, random = tmp_path_factory.mktemp("shop"), np.random.default_rng(0)
    customers = np.repeat(np.arange(400), random.geometric(0.2, 400))
    days = [date(2024, 1, 1) + timedelta(int(day)) for day in random.integers(0, 400, len(customers))]
    pl.DataFrame({"customer": customers, "day": days}).write_csv(folder / f"{HOSTILE}.csv")
    (config := folder / "shop.toml").write_text('[events]\npath = "*.csv"\nuser = "customer"\ntime = "day"\n')
    return train_without_prefect(config=config, out=folder / "out")
