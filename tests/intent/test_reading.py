import numpy as np
import pytest
from polars.testing import assert_frame_equal

from features.errors import InputError
from flows.intent import evaluate, load_data, train_model
from flows.intent.visits import read_visits
from tests.intent.conftest import changed


@pytest.fixture
def read(drawn, tmp_path):
    def read(**cells):
        (path := tmp_path / "visit.csv").write_text(changed(drawn, **cells))
        return read_visits(path)

    return read


@pytest.mark.parametrize("spelling", ["June", "Jun", "Jun.", "JUNE ", "6", "06", "6.0"])
def test_a_month_has_many_spellings(read, spelling):
    assert read(Month=spelling).table["Month"].item() == "jun"


def test_blanks_and_negative_numbers_are_unknown_and_counted(read):
    visits = read(ProductRelated_Duration=-1, ExitRates=None, Browser="NA")
    assert visits.table.select("ProductRelated_Duration", "ExitRates", "Browser").row(0) == (None, None, None)
    assert visits.describe().endswith("Blank cells: 2. Negative numbers, taken as blank: 1.")


@pytest.mark.parametrize(
    "cells", [{"Revenue": 2}, {"Revenue": None}, {"Month": 0}, {"Month": "Okt"}, {"PageValues": "1e30"}]
)
def test_a_doubtful_cell_is_named(read, cells):
    with pytest.raises(InputError, match=next(iter(cells))):
        read(**cells)


def test_evaluate_gives_sensitivity_and_specificity():
    assert evaluate([1, 1, 1, 1, 0, 0], [1, 0, 0, 0, 0, 1]) == (0.25, 0.5)


def test_the_three_functions_on_the_real_file(real_data):
    evidence, labels = load_data(real_data / "online-shoppers/shopping.csv")
    assert repr(evidence[0]) == "[0, 0.0, 0, 0.0, 1, 0.0, 0.2, 0.2, 0.0, 0.0, 1, 1, 1, 1, 1, 1, 0]"
    assert (len(evidence), labels[0], sum(labels)) == (12_330, 0, 1_908)
    assert np.unique(np.array(evidence)[:, 10]).tolist() == [1, 2, 4, 5, 6, 7, 8, 9, 10, 11]
    sensitivity, specificity = evaluate(labels[1::2], train_model(evidence[::2], labels[::2]).predict(evidence[1::2]))
    assert 0.35 < sensitivity < 0.45 and 0.89 < specificity < 0.93


def test_real_files_as_people_saved_them(real_data):
    folder = real_data / "online-shoppers/as-saved"
    clean = read_visits(folder.parent / "shopping.csv").table
    same = "bom.csv excel.xlsx header_with_units.csv semicolon.csv session_id_column.csv zero_one.csv"
    for name in same.split():
        assert_frame_equal(read_visits(folder / name).table, clean)
    causes = {"no_header.csv": "no header", "no_label.csv": "Revenue", "semicolon_mangled_decimals.csv": r"line \d+"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            read_visits(folder / name)
    assert read_visits(folder / "kaggle_nans_trimmed.csv").counts["negative_numbers"] == 99
