"""A table as people save it gives the clean table's values, or a message that names the cause."""

import csv
import gzip
import io
import random
import traceback
from datetime import UTC, date, datetime

import polars as pl
import pytest
import xlsxwriter

from features.errors import InputError
from features.reading import Column, read_table, text

COLUMNS = [
    Column("id", "integer"),
    Column("name", "text", blank_ok=True),
    Column("unit_price", "number"),
    Column("paid", "flag"),
]
CLEAN = "id,name,unit_price,paid\n1,007,2.5,1\n2,,1200.25,0\n"
ROWS = [(1, "007", 2.5, True), (2, None, 1200.25, False)]


@pytest.fixture
def read(tmp_path):
    def read(content, columns=COLUMNS, **options):
        path = tmp_path / "table [1].csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, columns, **options)

    return read


SAVED = {
    "decimal commas": "id;name;unit_price;paid\n1;007;2,5;1\n2;;1.200,25;0\n",
    "thousands": CLEAN.replace("1200.25", '"$1,200.25"'),
    "utf-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 1),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "title and empty rows": "Sales; March\n\n" + CLEAN + ",,,\n  \n",
    "index, order and spelling": ",Paid ,Unit Price (EUR),NAME,ID\n0,TRUE ,2.5, 007,1.0\n1,no,1200.25,,2.0\n",
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_saved_forms_give_the_same_values(read, content):
    assert read(content).frame.rows() == ROWS


@pytest.mark.parametrize(("name", "encoding"), [("Peña", "cp1252"), ("北京市朝阳区的商店", "gbk")])
def test_an_encoding_that_shows_only_late(read, name, encoding):
    content = CLEAN + "3,plain,1,1\n" * 10_000 + f"4,{name},1,1\n"
    assert read(content.encode(encoding)).frame["name"][-1] == name


def test_one_nul_does_not_make_a_file_utf_16(read):
    assert read(CLEAN.replace("007", "0\0é")).frame["name"][0] == "0\0é"


REFUSED = {
    "has no header": "1,007,2.5,1\n",
    "has no column 'paid'": "id,name,unit_price\n",
    "more than one column named 'id'": "id,id,name,unit_price,paid\n",
    "line 4, column 'id': found '2.7'": CLEAN + "2.7,a,1,1\n",
    "line 4, column 'unit_price': found '2.915.166.667'": CLEAN + "3,a,2.915.166.667,1\n",
    "found 'inf'": CLEAN + "3,a,inf,1\n",
    "found '1,234'": CLEAN + '3,a,"1,234",1\n',
    "found '1.234'": "id;name;unit_price;paid\n1;a;1.234;1\n",
    "line 7: the row has 5 fields": CLEAN + '\n3,"two\nlines",1,1\n4,a,b,1,1\n',
    "line 4: a quote opens": CLEAN + '3,"a,1,1\n4,b,1,1\n',
    "line 1: a quote opens": 'id,name,unit_price,paid,"note\n1,a,1,1,x\n',
    "found an e-mail address": CLEAN + "ann@example.com,a,1,1\n",
    "is empty": "\n",
    "unfinished gzip": gzip.compress((CLEAN + "".join(f"{n},a,1,1\n" for n in range(40_000))).encode())[:-9],
    "damaged or unfinished Parquet": b"PAR1 and no more",
    "damaged workbook": b"PK\x03\x04 and no more",
    "longer than the limit": CLEAN + "3," + "x" * 3_000_000 + ",1,1\n",
    "the limit is 2,000": "a," * 3_000,
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals_name_the_cause(read, message):
    with pytest.raises(InputError) as refusal:
        read(REFUSED[message])
    assert message in refusal.value.in_full


@pytest.mark.parametrize("content", [CLEAN + "3,a,Ann O'Neil,1\n", "Ann O'Neil,Bath,paid,yes\n", "Ann O'Neil;Bath\n"])
def test_what_a_file_holds_is_quoted_for_the_terminal_only(read, content):
    with pytest.raises(InputError) as refusal:
        read(content)
    assert "Neil" in refusal.value.in_full and "Neil" not in "".join(traceback.format_exception(refusal.value, limit=0))


def test_long_integers_stay_exact_even_far_down(read):
    assert read(CLEAN + "3,a,1,1\n" * 10_000 + "9007199254740993,a,1,1\n").frame["id"][-1] == 9007199254740993


def test_other_columns_are_kept_as_text(read):
    frame = read('id,"a""; $b"\n1,007\n', COLUMNS[:1], keep_others=True).frame
    assert frame.to_dicts() == [{"id": 1, 'a"; $b': "007"}]


@pytest.mark.parametrize("form", ["parquet", "xlsx"])
def test_typed_cells(tmp_path, form):
    path = tmp_path / "table"
    table = pl.DataFrame({"user": [17850.0, None], "at": [datetime(2024, 1, 2, 23, 30)] * 2, "n": [1, 2]})
    if form == "xlsx":
        with xlsxwriter.Workbook(path) as book:
            table.write_excel(book, position="B3")
    else:
        table.write_parquet(path)
    columns = [Column("user", "text", blank_ok=True), Column("at", "time")]
    assert read_table(path, columns).frame.rows() == [("17850", date(2024, 1, 2)), (None, date(2024, 1, 2))]
    with pytest.raises(InputError, match=f"line {5 if form == 'xlsx' else 2}, column 'n'"):
        read_table(path, [Column("n", "flag")])


def test_a_sheet_with_a_far_cell_is_refused_before_it_is_loaded(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "id")
        sheet.write(1_000_000, 1_500, 1)
    with pytest.raises(InputError, match="cells"):
        read_table(tmp_path / "far.xlsx", COLUMNS[:1])


@pytest.mark.parametrize(
    ("cells", "options", "day"),
    [
        (["2024-01-31 23:30:00 -0500"], {}, 31),
        (["2024-01-30 23:30:00 -0500"], {"timezone": "Europe/London"}, 31),
        (["2024-01-31T03:00:00Z"], {"timezone": "America/New_York"}, 30),
        (["2024-01-31 03:00:00"], {"timezone": "America/New_York"}, 31),
        (["02/01/2024 8:26", "31/01/2024 9:00 PM"], {}, 2),
        (["01/02/2024"], {"time_format": "%m/%d/%Y"}, 2),
        (["1-4", "1-30"], {"year": 2024}, 4),
        (["31 Jan 2024"], {}, 31),
        ([str(int(datetime(2024, 1, 5, 20, tzinfo=UTC).timestamp()))], {"timezone": "Asia/Tokyo"}, 6),
    ],
)
def test_times(read, cells, options, day):
    assert read("\n".join(["at", *cells]), [Column("at", "time", **options)]).frame["at"][0] == date(2024, 1, day)


@pytest.mark.parametrize(
    ("cell", "message"),
    [("01/02/2024", "ambiguous"), ("24-01-02", "ambiguous"), ("1-30", "no year"), ("45000", "line 2")],
)
def test_unclear_times_are_never_guessed(read, cell, message):
    with pytest.raises(InputError, match=message):
        read(f"at\n{cell}\n", [Column("at", "time")])


@pytest.mark.parametrize("seed", range(20))
def test_random_tables_come_back_and_every_row_is_accounted_for(read, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(text, "BLOCK", 500)
    order = rng.sample(range(4), 4)
    file = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(file, delimiter=rng.choice(",;\t|"), quoting=quoting)
    writer.writerow(COLUMNS[at].name for at in order)
    good, bad_lines = [], []
    for number in range(60):
        name = "".join(["a", *rng.choices("ab ,;'\"é中\\#" + "\n" * (seed % 2), k=rng.randrange(6)), "z"])
        row = (number, name, rng.randrange(-9999, 9999) / 4, rng.random() < 0.5)
        cells = [row[at] for at in order]
        if seed % 3 == 0 and rng.random() < 0.1:
            bad_lines.append(file.getvalue().count("\n") + 1)
            cells = rng.choice([cells[:-1], [*cells, "x"], ["x"] * 4])
        else:
            good.append(row)
        writer.writerow(cells)
    content = file.getvalue() if seed % 2 else file.getvalue().replace("\r\n", rng.choice(["\n", "\r", "\r\n"]))
    reading = read(content.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"])), max_bad_rows=60)
    assert reading.frame.rows() == good
    assert reading.rejects["line"].to_list() == bad_lines
    assert reading.counts == {"read": 60, "kept": len(good), "rejected": len(bad_lines)}
