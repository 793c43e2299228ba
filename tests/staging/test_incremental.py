import shutil
from types import SimpleNamespace

import pytest

from features.engine.database import connect
from features.errors import InputError, RunError
from features.schema import bucket_of
from features.staging import FileChanged, batches, buckets, input_files, read_consent
from features.staging.shop.dataset import Shop
from tests.staging.conftest import events_of

MAPPING = {"user": "who", "time": "when"}


def put_day(desk, day, users=3):
    return desk.put(f"day-{day}.csv", "who,when", *(f"u{user},2024-01-{day:02}" for user in range(users)))


def parsed(log):
    return [source.path.name for source in log.sources if source.parsed]


def test_only_what_changed_is_parsed_and_the_result_is_a_clean_build(desk, tmp_path):
    first, _, third = (put_day(desk, day) for day in (1, 2, 3))
    before = desk.stage(MAPPING)
    again = desk.stage(MAPPING)
    assert (parsed(again), again.fingerprint) == ([], before.fingerprint)

    first.unlink()
    put_day(desk, 2, users=5)
    put_day(desk, 4, users=0)
    shutil.copy(third, desk.folder / "resent.csv")
    for unfinished in (".day-5.csv", "day-5.csv.part", "~$day-5.xlsx"):
        desk.put(unfinished, "half a")
    log = desk.stage(MAPPING)
    assert parsed(log) == ["day-2.csv", "day-4.csv"]
    assert log.sources[-1].duplicate_of == third
    assert len(input_files(desk.settings(MAPPING))) == 4
    assert len(events_of(log)) == 8
    clean = desk.stage(MAPPING, out=tmp_path / "clean")
    assert events_of(log) == events_of(clean)
    assert log.fingerprint == clean.fingerprint != before.fingerprint


def test_a_new_day_leaves_the_big_file_alone_and_joins_its_buckets(desk, monkeypatch):
    monkeypatch.setattr(buckets, "BUCKET_EVENTS", 100)
    put_day(desk, 1, users=700)
    before = desk.stage(MAPPING)
    for day in (2, 3):
        put_day(desk, day)
    log = desk.stage(MAPPING | {"path": desk.folder / "day-*.csv"})
    assert len(log.buckets) == 8
    assert len(events_of(log)) == 706
    with connect(desk.workers.budget()) as database:
        for bucket, (base, tail) in enumerate(one.rows() for one in log.buckets):
            assert base.files == before.buckets[bucket].rows()[0].files
            database.view_rows("events", [base, tail])
            assert database.row(f"select bool_and({bucket_of('user_id', 8)} = {bucket}) as home from events")["home"]


def test_a_damaged_staged_file_is_staged_again(desk):
    put_day(desk, 1)
    desk.stage(MAPPING).buckets[0].rows()[0].files[0].write_bytes(b"damaged")
    assert len(events_of(desk.stage(MAPPING))) == 3


def test_a_file_that_grows_while_it_is_read_is_not_kept(desk, monkeypatch):
    put_day(desk, 1)
    open_file = Shop.open
    monkeypatch.setattr(Shop, "open", lambda *file: put_day(desk, 1, users=9) and open_file(*file))
    with pytest.raises(FileChanged):
        desk.stage(MAPPING)
    assert not list((desk.out / "cache" / "staged").iterdir())


def test_too_little_disk_is_told_before_the_work(desk, monkeypatch):
    put_day(desk, 1)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=1))
    with pytest.raises(RunError, match="Staging needs about"):
        desk.stage(MAPPING)


def test_many_small_files_are_read_in_batches_and_still_reported_one_by_one(desk, monkeypatch, tmp_path):
    for day in range(1, 31):
        put_day(desk, day, users=day % 5)
    desk.put("day-7.csv", "when;who", "2024-01-07;other")
    mapping = MAPPING | {"consent": "who"}
    log = desk.stage(mapping)
    assert len(list((desk.out / "cache/staged").iterdir())) < 8
    assert len(read_consent(desk.settings(mapping), desk.workers)) == 5
    assert set((desk.out / "cache/staged").iterdir()) <= set(log.folders)

    desk.put("day-8.csv", "who,when", "u1,2024-01-08", "u2,then")
    with pytest.raises(InputError, match=r"day-8\.csv, line 3"):
        desk.stage(mapping)
    put_day(desk, 8, users=3)
    monkeypatch.setattr(batches, "FEWEST_FILES", 99)
    alone = desk.stage(mapping, out=tmp_path / "alone")
    assert events_of(log) == events_of(alone)
    assert [one.counts for one in log.sources] == [one.counts for one in alone.sources]
