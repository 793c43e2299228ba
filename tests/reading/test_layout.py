"""Finding the table in a file, and reading many files as one."""

import gzip
import time

import polars as pl
import pytest
import xlsxwriter

from features.errors import InputError
from features.reading import Column, first_rows, open_table, open_tables, optional, read_rows, read_table, shape_of
from features.reading.opening import open_cells, read_every_row
from features.reading.text import TextFile

COLUMNS = [Column("user", "text"), Column("day", "time"), Column("amount", "money")]
HEADER = "user,day,amount\n"
ROWS = "ann,2024-01-01,5\nbob,2024-01-02,6\n"


@pytest.fixture(params=["text", "xlsx"])
def save(request, put):
    def save(content):
        path = put(content)
        if request.param == "xlsx":
            with xlsxwriter.Workbook(path) as book:
                sheet = book.add_worksheet()
                for at, line in enumerate(content.splitlines()):
                    sheet.write_row(at, 0, line.split(","))
        return path

    return save


@pytest.mark.parametrize("content", [ROWS + HEADER + ROWS, ROWS + HEADER, "Sales\n" + ROWS + HEADER + ROWS])
def test_rows_above_the_header_are_no_titles(save, content):
    with pytest.raises(InputError, match="above the header"):
        open_table(save(content), COLUMNS)


def test_rows_of_words_above_the_header_are_no_titles(save):
    with pytest.raises(InputError, match="above the header"):
        open_table(save("cup,kitchen\nitem,category\nsaw,tools\n"), [Column("item", "text")])


@pytest.mark.parametrize("title", ["Sales 2024", "Exported:,2024-01-05,", "2024-01-05,,", "Who,When,How much", '"Open'])
def test_titles_are_passed_over(save, title):
    assert read_table(save(f"{title}\n\n{HEADER}{ROWS}"), COLUMNS, numbered=True).frame["line"].to_list() == [4, 5]


def test_a_row_of_data_is_never_the_header(save):
    path = save("who,when,unit,state\nann,3/13/2024 9:10,User,Amount\n")
    assert open_cells(path, optional(*COLUMNS)).header[0] == "who"


def test_a_footer_is_no_row(save):
    path = save(f",,\n{HEADER},,\n{ROWS},,\n2, record(s) downloaded,from\nSeller ID : x\n\n")
    table = open_table(path, COLUMNS, footer="record(s) downloaded")
    assert read_rows(table).frame["user"].to_list() == first_rows(table, 9)["c0"].to_list() == ["ann", "bob"]
    assert read_rows(open_table(save(HEADER + ROWS), COLUMNS, footer="record(s)")).frame.height == 2


@pytest.mark.parametrize(
    ("content", "form"),
    [
        ('{"user": "ann", "day": 1}\n{"user": "bob", "day": 2}\n', "JSON"),
        ('[\n  {\n    "user": "ann"\n  }\n]\n', "JSON"),
        ('[{"user": "' + "a" * 3_000_000 + '"}]', "JSON"),
        (" user  day amount\n 071 20240104  10.50\n", "spaces"),
        ('"user,day,amount"\n"ann,2024-01-01,""5,5"""\n', "quoted whole"),
        ("user_id#merchant_id,prob\n1#2,\n", "user_id#merchant_id"),
        ("<html><table><tr><td>user</td></tr></table></html>", "HTML"),
        ('<?xml version="1.0"?>\n<Workbook/>', "XML"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500), "old binary .xls"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_other_forms_are_named(put, content, form):
    with pytest.raises(InputError, match=f"{form}.*which we do not read"):
        open_cells(put(content), optional(*COLUMNS))


@pytest.mark.parametrize(
    "content", ["Sales\n" + HEADER + "José,2024-01-01,5\n", HEADER + ROWS * 9_000 + "José,2024-01-01,5"]
)
def test_a_title_or_an_encoding_takes_one_pass(put, monkeypatch, content):
    monkeypatch.delattr(TextFile, "numbered")
    assert read_table(put(content.encode("cp1252")), COLUMNS).frame["user"][-1] == "José"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("before", [1, 150_000])
@pytest.mark.parametrize("after", [1, 150_000])
def test_an_unclosed_quote_swallows_nothing(put, pack, before, after):
    content = HEADER + ROWS * before + 'cy,2024-01-03,"7\n' + ROWS * after
    with pytest.raises(InputError, match=f"line {2 * before + 2}: a quote opens"):
        read_table(put(pack(content.encode())), COLUMNS[:2], max_bad_rows=9)


@pytest.mark.parametrize("filler", ["\n", " \n", "x\n"])
def test_a_wide_header_over_many_short_lines_is_quick(put, filler):
    path = put("user" + ",x" * 1_999 + "\n" + filler * 300_000 + "ann" + "," * 1_999 + "\n")
    start = time.process_time()
    if filler.strip():
        with pytest.raises(InputError, match="line 2: the row has 1 fields"):
            read_table(path, COLUMNS[:1])
    else:
        assert read_table(path, COLUMNS[:1], numbered=True).frame.rows() == [("ann", 300_002)]
    assert time.process_time() - start < 10


def test_trailing_separators_are_no_cells(put):
    path = put(HEADER + 'ann,2024-01-01,5,,\n "b,b" ,2024-01-02,6,""\n5" nail,2024-01-02,7\n')
    for numbered in (False, True):
        assert read_table(path, COLUMNS, numbered=numbered).frame["user"].to_list() == ["ann", "b,b", '5" nail']


def test_every_line_is_split_alone(put):
    rows = read_every_row(put('a@b.c;1\nuser;day\n"open;x\n\n "c;""d""";;e\n'), COLUMNS)[0].to_list()
    assert rows == [["a@b.c", "1"], ["user", "day"], ["open;x"], [""], ['c;"d"', "", "e"]]


def test_files_of_one_shape_are_one_table(put):
    contents = [
        HEADER,
        HEADER + 'José,02/01/2024,"1.200"\n,,\n\n',
        (HEADER + '"a\nb",31/01/2024,"2,5"').replace("\n", "\r\n"),
    ]
    paths = [put(gzip.compress(text.encode("cp1252")), f"{n}.csv") for n, text in enumerate(contents)]
    assert len(set(map(shape_of, paths))) == 1 and shape_of(put(HEADER)) != shape_of(paths[0])
    rows = read_rows(open_tables(paths, COLUMNS)).frame.with_columns(pl.col("day").dt.day()).rows()
    assert rows == [("José", 2, 1200, 1), ("a\nb", 31, 2.5, 2)]


def test_parquet_files_of_one_schema_are_one_table(tmp_path):
    paths = [tmp_path / name for name in "abc"]
    for path, user in zip(paths, ["ann", "bob", 7], strict=True):
        pl.DataFrame({"user": [user]}).write_parquet(path)
    assert shape_of(paths[0]) == shape_of(paths[1]) != shape_of(paths[2])
    assert read_rows(open_tables(paths[:2], COLUMNS[:1])).frame.rows() == [("ann", 0), ("bob", 1)]


@pytest.mark.parametrize(
    "pair",
    [
        (ROWS, "cy,2024-01-03\n"),
        (ROWS, "cy,2024-01-03,much\n"),
        ('"cy\n', 'di",2024-01-03,5\n'),
        ("cy,31/01/2024,5\n", "di,01/31/2024,5\n"),
        ("cy,2024-01-03,2.5\ncy,2024-01-03,1.200\n", 'di,2024-01-03,"2,5"\n'),
    ],
)
def test_doubtful_files_are_not_read_as_one(put, pair):
    paths = [put(HEADER + rows, f"{n}.csv") for n, rows in enumerate(pair)]
    with pytest.raises(InputError):
        read_rows(open_tables(paths, COLUMNS, decimal_mark=","), max_bad_rows=9)


def test_one_title_over_different_headers_is_not_one_table(put):
    paths = [put("Sales\nuser,note\na,b\n", "1.csv"), put("Sales\nnote,user\nb,a\n", "2.csv")]
    with pytest.raises(InputError):
        read_rows(open_tables(paths, COLUMNS[:1]))


def test_the_kinds_of_a_lines_cells_tell_a_sparse_row_from_a_title(save):
    columns, table = [Column("who", "text"), Column("when", "time")], "n,who,when,a,b,c\n2,bob,2024-01-02,x,y,z\n"
    with pytest.raises(InputError, match="above the header"):
        read_table(save(f"1,ann,2024-01-01,,,\n{table}"), columns)
    assert read_table(save(f"Period,2024-01-01,2024-01-31,by,day,\n{table}"), columns).counts["kept"] == 1


@pytest.mark.parametrize("cells", [("02 May 2024", "1"), ("2024-05-02", "1.200")], ids=["date", "number"])
def test_a_bad_row_is_reported_though_the_whole_file_was_read_to_tell_a_form(save, cells):
    path = save("who,when,paid\nann,{0},{1}\nLee, B,{0},1\n".format(*cells))
    table = open_table(path, [Column("when", "time"), Column("paid", "money")], decimal_mark=".")
    assert read_rows(table, max_bad_rows=1).rejects["line"].to_list() == [3]


def test_a_stray_quote_between_tabs_is_text(put):
    frame = read_table(put('n\twhat\n1\t"Best" 12" pan\n2\t"a\tb"\n'), [Column("what", "text")]).frame
    assert frame["what"].to_list() == ['"Best" 12" pan', "a\tb"]
