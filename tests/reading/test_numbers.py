"""Money as shops write it has one right value, or is refused."""

# ruff: noqa: RUF001

import pickle
from decimal import Decimal

import polars as pl
import pytest
import xlsxwriter

from features.errors import InputError
from features.reading import Column, UnclearNumbers, open_table, read_rows, read_table, shown_decimal_mark
from features.reading.text import TextFile

COLUMNS = [Column("amount", "money"), Column("quantity", "number", required=False)]
FAR = ["900"] * 12_000


@pytest.fixture
def table(put):
    def table(cells, columns=COLUMNS, **options):
        return open_table(put("".join(f"x\t{cell}\n" for cell in ["amount", *cells])), columns, **options)

    return table


def amounts(table, **options):
    return read_rows(table, **options).frame["amount"].to_list()


SPELLED = {
    -5: ["-$5.00", "$-5.00", "($5.00)", "$(5.00)", "5.00-", "'-5", "−5", "-5,00 €", "(5) USD", "Rs.-5", "- $5"],
    5: ["₹5", "R$ 5,00", "US $5.00", "EUR 5", "5 zł", "5 kr.", "kr 5,-", "Rp5", "¥5", "5元", "Rs.5.00", "$5 USD", "+5"],
    1200.5: ["1 200,50", "1\u00a0200,50", "1\u202f200.50", "1'200.50", "CHF 1’200.50", "1.200,5", "1,200.500"],
    1_200_000: ["1,200,000", "1.200.000", "1 200 000", "12,00,000", "Rp 1.200.000", "1.2e6"],
    120_000.5: ["1,20,000.50"],
    0.75: ["0.750", "0,750", ".75", "$.75"],
}


@pytest.mark.parametrize(("cell", "value"), [(cell, value) for value, cells in SPELLED.items() for cell in cells])
def test_spellings(table, cell, value):
    assert amounts(table([cell])) == [value]


def test_what_is_no_number(table):
    cells = ["12abc", "12ABC", "5%", "3 of 4", "--5", "(5", "-5-", "1,2,3", "1.2.3", "1$200", "5 6", "$", "2024-01-05"]
    reading = read_rows(table(["1", *cells]), max_bad_rows=99)
    assert reading.frame["amount"].to_list() == [1]
    assert reading.rejects.height == len(cells)


@pytest.mark.parametrize("between", [[], FAR], ids=["near", "far"])
@pytest.mark.parametrize("step", [1, -1], ids=["before", "after"])
@pytest.mark.parametrize(
    ("evidence", "value"), [("12,50", 1200), ("1.200.000", 1200), ("0.750", 1.2), ("1,200,000", 1.2)]
)
def test_a_mark_shown_anywhere_counts(table, evidence, value, step, between):
    cells = [evidence, *between, "1.200"][::step]
    # What the file shows beats the setting.
    assert amounts(table(cells, decimal_mark="," if value == 1.2 else "."))[::step][-1] == value
    assert shown_decimal_mark(table(cells)) == ("." if value == 1.2 else ",")


def test_another_column_may_show_the_mark(put):
    assert read_table(put("amount;quantity\n1.200;1\n3;0,5\n"), COLUMNS).frame["amount"].to_list() == [1200, 3]


@pytest.mark.parametrize("lenient", [False, True])
@pytest.mark.parametrize("before", [["900"], FAR, ["2.5", *FAR, "2,5"]], ids=["near", "far", "both marks"])
def test_a_two_way_number_is_never_guessed(table, before, lenient):
    columns, cells = [Column("amount", "money", lenient=lenient)], [*before, "15.000"]
    with pytest.raises(UnclearNumbers, match=f'line {len(cells) + 1}: .*decimal_mark = ","') as refusal:
        read_rows(table(cells, columns), max_bad_rows=99)
    copy = pickle.loads(pickle.dumps(refusal.value))
    assert isinstance(copy, UnclearNumbers) and "15.000" in copy.in_full and "15.000" not in str(copy)
    assert shown_decimal_mark(table(cells)) == ""
    assert amounts(table(cells, columns, decimal_mark=","))[-1] == 15_000
    assert amounts(table(cells, columns, decimal_mark="."))[-1] == 15


def test_a_number_that_a_spreadsheet_mangled_is_a_bad_row(table):
    with pytest.raises(InputError, match="line 3, column 'amount'"):
        amounts(table(["2.55", "2.915.166.667"]))


def test_ordinary_prices_are_read_in_place(table, monkeypatch):
    monkeypatch.delattr(TextFile, "numbered")
    assert amounts(table(["2.55", *FAR, "4.125", "0.001"]))[-2:] == [4.125, 0.001]


@pytest.mark.parametrize("value", [4.125, Decimal("4.125")])
def test_parquet_numbers_are_never_ambiguous(tmp_path, value):
    pl.DataFrame({"amount": [value]}).write_parquet(tmp_path / "table")
    assert amounts(open_table(tmp_path / "table", COLUMNS, decimal_mark=",")) == [4.125]


def test_numeric_cells_of_a_sheet_neither_need_a_mark_nor_show_one(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "table.xlsx") as book:
        book.add_worksheet().write_column(2, 1, ["amount", 4.125, 2.55, "1.200"])
    assert amounts(open_table(path, COLUMNS, decimal_mark=",")) == [4.125, 2.55, 1200]
    with pytest.raises(UnclearNumbers, match="line 6"):
        read_table(path, COLUMNS)
