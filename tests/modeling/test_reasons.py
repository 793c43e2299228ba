from datetime import date
from types import SimpleNamespace

import numpy as np
import pytest

from features.catalog import ALL_FEATURES
from features.cohorts.backtest import current_cohort
from features.staging import stage
from features.table.build import build_table
from flows import modeling
from flows.campaign.reasons import reasons
from flows.modeling.rows import Rows
from tests.staging.conftest import Desk


@pytest.fixture(scope="module")
def model(table):
    return modeling.train(table, recipe="full", folds=2).model


@pytest.mark.parametrize("direction", [1, -1])
def test_the_first_reason_is_the_largest_contribution_with_the_rows_own_value(model, table, direction):
    rows = table.head(20)
    values, contributions = model.ranker.explain(Rows.of(rows))
    for row, said in enumerate(reasons(model, rows, direction)["reason_1"]):
        known = [at for at, value in enumerate(values[row]) if value == value]
        at = max(known, key=lambda at: direction * contributions[row, at])
        name = model.ranker.explained[at]
        assert said == ALL_FEATURES[name].say(rows[name][row] if name in rows else values[row, at])


def test_a_shops_reasons_count_orders_and_not_their_lines(tmp_path, monkeypatch):
    desk, days = Desk(tmp_path), ["2024-01-01", "2024-03-01", "2024-03-01", "2024-03-09", "2024-03-10"]
    desk.put("log.csv", "n,who,when,at", *(f"{n},ann,{day},m{n % 2}" for n, day in enumerate(days) for _ in range(9)))
    settings = desk.settings({"user": "who", "time": "when", "order": "n", "merchant": "at"})
    log = stage(settings, desk.workers)
    cohort = current_cohort(settings.target, date(2024, 3, 9), log, desk.workers)
    table = build_table(settings, log, [cohort], "classic", desk.workers, [])
    orders = table.scan().filter(merchant_id="m1").collect()
    said = {}
    for name in ("user_buys", "user_buys_30d", "pair_buys", "pair_buys_1d", "user_brand_buys", "user_gap_max"):
        ranker = SimpleNamespace(explained=[name], explain=lambda rows: (np.array([[36.0]]), np.ones((1, 1))))
        monkeypatch.setattr(Rows, "of", lambda table: table)
        said[name] = reasons(SimpleNamespace(ranker=ranker), orders, 1)["reason_1"].item()
    assert list(said.values()) == [
        "4 orders",
        "3 orders in the last 30 days",
        "2 orders at this merchant",
        "1 order on the last day at this merchant",
        "36 order lines with the brand bought",
        "at most 36 days between purchases",
    ]
