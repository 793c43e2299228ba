import duckdb
import polars as pl
import pytest

import features
from features.engine.cache import file_digest, hashing_ahead
from features.errors import InputError
from features.staging.shop import lines, numbering
from tests.staging.conftest import events_of

MAPPING = {"user": "who", "time": "when", "item": "sku"}


def test_ids_that_duckdbs_hash_confuses_stay_apart(desk):
    ids = [f"custome{a}abcdefg{b}{c}" for a in range(10) for b in range(10) for c in range(30)]
    assert duckdb.execute("select count(distinct hash(id)) from unnest(?) as ids(id)", [ids]).fetchone()[0] < len(ids)
    desk.put("log.csv", "who,when,sku", *(f"{one},2024-01-01,{one}" for one in ids))
    assert events_of(desk.stage(MAPPING), "user_id", "item_id") == [(one, one) for one in sorted(ids)]


@pytest.mark.parametrize("later", [False, True])
def test_two_ids_with_one_number_are_refused(desk, monkeypatch, later):
    monkeypatch.setattr(numbering, "number", lambda text: text.str.len_bytes().cast(pl.Int64))
    desk.put("log.csv", "who,when,sku", *["ann,2024-01-01,x"] * 40)
    if later:
        desk.stage(MAPPING)
    desk.put("new.csv", "who,when,sku", "bob,2024-01-02,x")
    with pytest.raises(InputError, match="same hash") as refusal:
        desk.stage(MAPPING)
    assert "'ann' and 'bob'" in refusal.value.in_full and "ann" not in str(refusal.value).split()


def test_a_cell_is_tidied_alike_in_every_piece(desk, monkeypatch):
    monkeypatch.setattr(lines, "PIECE_ROWS", 2)
    monkeypatch.setattr(numbering, "MOST_SEEN", 4)
    cells = ["Ann@x.org", "7.0", "guest", " ann@x.org", "7", "b", "c", "d"] * 3
    desk.put("log.csv", "who,when,sku", *(f"{cell},2024-01-01,{cell}" for cell in cells))
    log = desk.stage(MAPPING)
    tidy = [
        ("ann@x.org", "Ann@x.org"),
        ("7", "7"),
        ("ann@x.org", "ann@x.org"),
        ("7", "7"),
        *zip("bcd", "bcd", strict=True),
    ]
    assert events_of(log, "user_id", "item_id") == sorted(tidy * 3)
    assert (log.sources[0].counts["lowercased"], log.sources[0].counts["anonymous"]) == (3, 3)


def test_a_file_that_changes_after_it_was_hashed_ahead_is_hashed_again(tmp_path):
    (path := tmp_path / "log.csv").write_text("one")
    before = file_digest(path)
    with hashing_ahead([tmp_path / "missing", path]):
        assert file_digest(path) == before
    path.write_text("other")
    assert file_digest(path) != before


def test_integer_ids_stay_as_they_are_in_every_file(desk):
    desk.put("log.csv", "who,when,sku", "7,2024-01-01,3", "8.0,2024-01-01,4", "guest,2024-01-01,4", "7,2024-01-20,3")
    table = features.build(
        events=MAPPING | {"path": desk.folder / "log.csv", "id_type": "integer"},
        users={"path": desk.put("users.csv", "who,sex", "8,m", "n/a,f"), "user": "who", "gender": "sex"},
        items={"path": desk.put("items.csv", "sku,kind", "4,40"), "item": "sku", "category": "kind"},
        pairs=desk.put("pairs.csv", "who", "8", "9"),
        target={"horizon_days": 1},
        out=desk.out,
    ).filter("is_scored")
    assert table["user_id", "item_id", "category_id", "gender"].rows() == [(8, 4, 40, 1), (9, None, None, 2)]
