import random
from datetime import date, timedelta

import polars as pl
import pytest

from features.errors import InputError
from features.reading.text import TextFile
from features.staging import has_input, inspect
from features.staging.describe import describe, summarise
from tests.staging.conftest import events_of

LOG = "user_id,item_id,cat_id,seller_id,brand_id,time_stamp,action_type"
LABELS = "user_id,merchant_id,label"
PACKED = "user_id,age_range,gender,merchant_id,label,activity_log"


def put_format_1(desk, inside=""):
    desk.put(
        f"{inside}user_log_format1.csv", LOG, "1,10,20,30,2661.0,829,0", "1,10,20,30,2661,0829,0", "2,1,2,3,,1111,2"
    )
    desk.put(f"{inside}user_info_format1.csv", "user_id,age_range,gender", "1,6.0,1", "2,,")
    desk.put(f"{inside}train_format1.csv", LABELS, "2,3,1", "1,30,0", "2,3,1")
    desk.put(f"{inside}test_format1.csv", "user_id,merchant_id,prob", "9,9,", "1,3,", "9,9,")


@pytest.mark.parametrize("inside", ["", "data_format1/"])
def test_format_1(desk, inside):
    put_format_1(desk, inside)
    log = desk.stage()
    click = (1, 30, 10, 20, 2661, date(2014, 8, 29), 0)
    assert events_of(log) == [click, click, (2, 3, 1, 2, None, date(2014, 11, 11), 2)]
    assert pl.read_parquet(log.users).rows() == [(1, 6, 1), (2, None, None)]
    assert pl.read_parquet(log.labelled).rows() == [(2, 3, 1, 0), (1, 30, 0, 1)]
    assert pl.read_parquet(log.to_score).rows() == [(9, 9, 0), (1, 3, 1), (9, 9, 2)]
    assert log.sources[2].counts == {"read": 3, "kept": 3, "rejected": 0, "duplicates": 1}


def test_clean_files_are_read_in_place(desk, monkeypatch):
    put_format_1(desk)
    monkeypatch.delattr(TextFile, "numbered")
    assert len(events_of(desk.stage())) == 3


def test_a_delivery_under_any_name_with_month_and_day(desk):
    put_format_1(desk)
    desk.put("monday.csv", "user_id,item_id,cat_id,merchant_id,brand_id,month,day,action", "3,1,1,1,1,11,12,3")
    desk.put("notes.txt", "Downloaded on Monday.")
    assert desk.stage().daily[-1] == (date(2014, 11, 12), 3, 1)


@pytest.mark.parametrize(
    ("name", "lines", "message"),
    [
        ("user_log_format1.csv", [LOG], "log is empty"),
        ("user_log_format1.csv", [LOG, "1,1,1,1,1,0230,0"], "line 2, column 'time_stamp'"),
        ("user_log_format1.csv", [LOG, "1,1,1,1,1,0829,4"], "line 2, column 'action_type'"),
        ("user_log_format1.csv.gz", [LOG], "two forms"),
        ("more.csv", ["1,1,1,1,1,0829,0"], "no header"),
        ("train_format1.csv", [LABELS, "1,1,2"], "label of 0 or 1"),
        ("train_format1.csv", [LABELS, "1,1,1", "2,2,0", "1,1,0"], "line 2 and line 4: one pair has two labels"),
        ("train_format1.csv", ["user_id,merchant_id,prob", "1,1,"], "it is the test file"),
        ("user_info_format1.csv", ["user_id,age_range,gender", "1,1,1", "1,2,1"], "two profiles"),
    ],
)
def test_refusals(desk, name, lines, message):
    put_format_1(desk)
    desk.put(name, *lines)
    with pytest.raises(InputError, match=message):
        desk.stage()


def test_inspect_and_check_write_nothing(desk):
    put_format_1(desk)
    summary = summarise(desk.settings())
    expected = {"rows": 3, "users": 2, "merchants": 2, "days": 2, "duplicates": 1, "actions": {"click": 2, "buy": 1}}
    assert {key: summary[key] for key in expected} == expected
    assert summary["blanks"] == {"item": 0, "category": 0, "brand": 1, "age_range": 1, "gender": 1}
    assert "2, from 2014-08-29 to 2014-11-11" in describe(summary)
    (desk.folder / "user_info_format1.csv").unlink()
    with pytest.raises(InputError, match="no user_info"):
        inspect(desk.settings())
    assert not desk.out.exists()


def test_has_input(desk, monkeypatch):
    monkeypatch.chdir(desk.folder)
    (desk.folder / "data").mkdir()
    desk.put("data/raw/.gitkeep")
    assert not has_input(desk.settings(data=None))
    desk.put("data/raw/orders.csv")
    assert has_input(desk.settings(data=None))


def test_bad_rows_are_set_aside_up_to_the_allowance(desk):
    put_format_1(desk)
    desk.put("user_log_format1.csv", LOG, "=1+1,1,1,1,1,0829,0", "1,1,1,1,1,0829,0", "1,1,1")
    source = desk.stage(max_bad_rows=2).sources[0]
    assert source.counts == {"read": 3, "kept": 1, "rejected": 2}
    rejects = pl.read_csv(source.rejects)
    assert rejects["line"].to_list() == [2, 4]
    assert rejects["row"][0] == "'=1+1,1,1,1,1,0829,0"
    with pytest.raises(InputError, match="line 4"):
        desk.stage(max_bad_rows=1)


@pytest.mark.parametrize("seed", range(4))
def test_random_format_2_comes_back(desk, seed):
    rng = random.Random(seed)
    events, labelled, to_score, lines = [], [], [], []
    for user in range(50):
        label, records = rng.choice(["1", "0", "-1", ""]), []
        for _ in range(rng.randrange(6)):
            day = date(2014, 1, 1) + timedelta(rng.randrange(365))
            item, brand, action = rng.randrange(10**12), rng.choice([None, 7]), rng.randrange(4)
            stamp = f"{day:%m%d}".lstrip(rng.choice(["", "0"]))
            records.append(f"{item}:5:{brand or ''}:{stamp}:{action}")
            events.append((user, 3, item, 5, brand, day, action))
        lines.append(f"{user},2.0,,3,{label},{'#'.join(records)}")
        labelled += [(user, 3, int(label), len(labelled))] if label in ("0", "1") else []
        to_score += [] if label else [(user, 3, len(to_score))]
    damaged = rng.choice(["1:2:3:0230:0", "1:2:3:1111", "1.5:2:3:1111:0", "1:2:3:1111:0##1:2:3:1111:0"])
    desk.put("train_format2.csv", PACKED, *lines, f"99,1,1,3,0,{damaged}")
    log = desk.stage(max_bad_rows=1)
    assert events_of(log) == sorted(events)
    assert pl.read_parquet(log.labelled).rows() == labelled
    assert pl.read_parquet(log.to_score).rows() == to_score
    assert log.sources[0].counts["rejected"] == 1


def test_format_2_with_a_pair_twice(desk):
    desk.put("train_format2.csv", PACKED, *["1,1,1,3,0,1:2:3:1111:2"] * 2)
    assert len(events_of(desk.stage())) == 1
    desk.put("train_format2.csv", PACKED, "1,1,1,3,0,1:2:3:1111:2", "1,1,1,3,1,1:2:3:1111:2")
    with pytest.raises(InputError, match="line 2 and line 3: one pair has two labels"):
        desk.stage()


def test_the_real_formats_agree(desk, real_data):
    packed, plain = (desk.stage(data=real_data / name) for name in ("tmall-format2", "tmall-pair-histories"))
    assert events_of(packed) == events_of(plain)
    for table in ("users", "labelled"):
        assert pl.read_parquet(getattr(packed, table)).equals(pl.read_parquet(getattr(plain, table)))
