import pytest

from features.catalog import ALL_FEATURES
from flows import modeling
from flows.campaign.reasons import reasons
from flows.modeling.rows import Rows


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
