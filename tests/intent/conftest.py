import polars as pl
import pytest

from features.engine.atomic import swap_symlink
from flows.intent.demo import draw_visits
from flows.intent.models.comparison import Comparison
from flows.intent.settings import IntentSettings
from flows.intent.store import IntentRun
from flows.intent.visits import read_visits


def compare(table, **settings):
    settings = IntentSettings(**{"test_size": 0.25, "threads": 1} | settings)
    comparison = Comparison(table, settings)
    for name in settings.models:
        comparison.evaluate(name)
    return comparison.finish()


def intent_run(**fields):
    notes = {name: {} for name in ("settings", "input", "split", "versions")} | {
        "columns": [],
        "metrics": [],
        "epochs": [],
    }
    return IntentRun(
        **{"champion": "knn", "models": ["knn"], "is_demo": False, "is_experiment": False} | notes | fields
    )


def changed(frame, **cells):
    """The frame's first row as CSV, with some cells replaced."""
    return frame.head(1).with_columns(**{name: pl.lit(cell) for name, cell in cells.items()}).write_csv()


@pytest.fixture(scope="session")
def drawn():
    return draw_visits(2_000, seed=1)


@pytest.fixture(scope="session")
def visits_csv(drawn, tmp_path_factory):
    drawn.write_csv(path := tmp_path_factory.mktemp("visits") / "visits.csv")
    return path


@pytest.fixture(scope="session")
def table(visits_csv):
    return read_visits(visits_csv).table


@pytest.fixture(scope="session")
def outcome(table):
    return compare(table)


@pytest.fixture(scope="session")
def out(outcome, tmp_path_factory):
    """An output folder with all that `predict` and `export` read."""
    out = tmp_path_factory.mktemp("out")
    for name, model in outcome.models.items():
        model.save(out / "run" / "models" / name)
    intent_run(champion="xgboost", models=list(outcome.models)).write(out / "run")
    swap_symlink(out / "intent", out / "run")
    return out
