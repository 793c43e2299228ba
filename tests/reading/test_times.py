"""A cell's day and moment."""

from datetime import UTC, date, datetime

import polars as pl
import pytest
import xlsxwriter

from features.errors import InputError
from features.reading import Column, read_table


def both(**options):
    return [Column("day", "time", ("at",), **options), Column("moment", "moment", ("at",), **options)]


@pytest.fixture
def read(put):
    def read(cells, columns, **options):
        return read_table(put("".join(f"x\t{cell}\n" for cell in ["at", *cells])), columns, **options).frame.rows()

    return read


@pytest.mark.parametrize(
    ("cell", "options", "day", "moment"),
    [
        ("2024-01-23", {}, 23, "23 00:00"),
        ("2024-01-23 22:30:00", {"timezone": "Asia/Tokyo"}, 23, "23 22:30"),
        ("2024-01-23 22:30:00 -0500", {}, 23, "24 03:30"),
        ("2024-01-23T22:30:00.000-05:00", {"timezone": "UTC"}, 24, "24 03:30"),
        ("2024-01-23T22:30Z", {"timezone": "Asia/Tokyo"}, 24, "23 22:30"),
        ("2024-01-23 22:30:00 UTC", {}, 23, "23 22:30"),
        ("2024-01-23 22:30:00 PDT", {"timezone": "UTC"}, 24, "24 05:30"),
        ("2024-01-23 22:30:00 BST", {}, 23, "23 21:30"),
        ("2024-01-23 22:30:00 UTC-5", {}, 23, "24 03:30"),
        ("2024-01-23 22:30:00 Europe/Paris", {}, 23, "23 21:30"),
        ("2024-01-23 22:30:00 XYZ", {}, 23, "23 22:30"),
        ("2024-01-23 10:30 PM", {}, 23, "23 22:30"),
        ("2024-01-23 10:30 PM -0500", {}, 23, "24 03:30"),
        ("2024/1/5 10:00", {}, 5, "05 10:00"),
        ("Jan-23-24", {}, 23, "23 00:00"),
        ("Jan-23-24", {"timezone": "Asia/Tokyo"}, 23, "23 00:00"),
        ("5 Jan 2024 10:00", {}, 5, "05 10:00"),
        ("Jan 5, 2024 10:00:00 PM PST", {}, 5, "06 06:00"),
        ("Jan 5, 2024 10:00:00 PM PST", {"timezone": "Europe/London"}, 6, "06 06:00"),
        ("January 5, 2024 at 12:10\u202fam", {}, 5, "05 00:10"),
        ("15.01.2024 10:00", {}, 15, "15 10:00"),
        ("15.01.2024 25:61", {}, 15, "15 00:00"),
        ("15.01.2024 24:00", {}, 15, "15 00:00"),
        *[("1706049000" + "000" * n, {"timezone": "Asia/Tokyo"}, 24, "23 22:30") for n in range(4)],
        ("23/01/2024 22:30 -0500", {"time_format": "%d/%m/%Y %H:%M %z"}, 23, "24 03:30"),
        ("23/01/2024 22:30 -0500", {"time_format": "%d/%m/%Y %H:%M %z", "timezone": "UTC"}, 24, "24 03:30"),
        ("Tue Jan 23 22:30:00 -0500 2024", {"time_format": "%a %b %d %H:%M:%S %z %Y"}, 23, "24 03:30"),
        ("20240123T223000-0500", {"time_format": "%Y%m%dT%H%M%S%z"}, 23, "24 03:30"),
        ("01/23/2024 10:30 PM", {"time_format": "%m/%d/%Y %I:%M %p"}, 23, "23 22:30"),
        ("2024-01-23T22:30:00-05:00", {"time_format": "%d/%m/%Y"}, 23, "24 03:30"),
        ("2024-01-23 22:30:00", {"time_format": "unix", "timezone": "Asia/Tokyo"}, 23, "23 22:30"),
    ],
)
def test_day_and_moment(read, cell, options, day, moment):
    assert read([cell], both(**options)) == [(date(2024, 1, day), datetime.fromisoformat(f"2024-01-{moment}"))]


def test_typed_times(tmp_path):
    pl.DataFrame({"at": [datetime(2024, 1, 23, 22, tzinfo=UTC)]}).write_parquet(tmp_path / "table")
    rows = read_table(tmp_path / "table", both(timezone="Asia/Tokyo")).frame.rows()
    assert rows == [(date(2024, 1, 24), datetime(2024, 1, 23, 22))]


def test_the_order_of_day_and_month_may_show_far_down(read):
    assert read(["01/02/2024"] * 12_000 + ["01/31/2024"], both())[0][0] == date(2024, 1, 2)


def test_a_date_with_its_clock_in_twelve_digits_is_no_unix_time(read):
    with pytest.raises(InputError, match="line 2"):
        read(["202401051030"], both())


@pytest.mark.parametrize("time_format", [None, "%m/%d/%Y"])
@pytest.mark.parametrize(
    "cells",
    [
        ["2024-05-01", "2024-11-01", "1/18/2024"],
        ["2024-05-01 00:00:00"] * 2_000 + ["1/18/2024"],
        ["1/18/2024"] * 2_000 + ["2024-05-01"],
        ["05-01-2024", "1/18/2024", "1/19/2024"],
    ],
    ids=["near", "text far down", "date cell far down", "local date cells"],
)
def test_half_swapped_dates_are_refused(read, cells, time_format):
    with pytest.raises(InputError, match="as text"):
        read(cells, both(time_format=time_format), max_bad_rows=9_999)


def test_half_swapped_dates_in_a_sheet(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "table.xlsx", {"default_date_format": "dd/mm/yyyy"}) as book:
        book.add_worksheet().write_column(0, 0, ["at", date(2024, 5, 1), "1/18/2024", "1/25/2024"])
    with pytest.raises(InputError, match="as text"):
        read_table(tmp_path / "table.xlsx", both(time_format="%m/%d/%Y"))


def test_two_honest_spellings_are_read(read):
    rows = read(["1/18/2024"] * 2_000 + ["2024-01-05", "2024-01-25"], both())
    assert [day.day for day, _ in rows[-3:]] == [18, 5, 25]
