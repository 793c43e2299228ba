"""A query gives what its CSV gives, also when only its changes are read."""

import csv
import json
import sqlite3
import subprocess
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from features.databases.address import Address
from features.databases.connection import transaction
from features.engine.database import connect
from features.engine.workers import Workers
from features.errors import InputError, RunError
from features.settings import Nightly, load_settings
from features.staging import stage
from features.staging.buckets import view_buckets
from features.staging.forgotten import Forgotten
from tests.databases.conftest import FROM_FILE, FROM_QUERY, LAST, LINES, VARIABLE
from tests.databases.server import PASSWORD
from tests.nightly.test_forgetting import traces

NEXT = LAST + timedelta(1)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def staged(toml, out="out"):
    """The events, and the files that had to be parsed."""
    Path("shop.toml").write_text(toml)
    settings = load_settings("shop.toml", out=out)
    log = stage(settings, workers := Workers(settings.cache, 1))
    with connect(workers.budget()) as database:
        view_buckets(database, log.buckets)
        events = database.frame("select user_id, item_id, day, action, quantity, amount, order_key from events")
    return events.sort(pl.all()), [one.path.name for one in log.sources if one.parsed]


def dumped(database, more=""):
    subprocess.run(database.dump_command("select * from lines", "lines.csv"), check=True)
    return staged(FROM_FILE + more, "dumped")[0].drop("order_key")


def assert_as_dumped(database, more=""):
    events, parsed = staged(FROM_QUERY + more)
    assert_frame_equal(events.drop("order_key"), dumped(database, more))
    return parsed


def add_order(database, number, placed, updated):
    row = {"number": number, "placed": placed, "updated": updated}
    database.load(
        "lines", LINES.head(1).with_columns(pl.lit(value, LINES.schema[key]).alias(key) for key, value in row.items())
    )


def test_a_night_reads_new_updated_and_late_orders_and_a_week_later_the_deleted_one(database, monkeypatch):
    parts = assert_as_dumped(database)
    assert len(parts) > 8 and staged(FROM_QUERY)[1] == []
    assert not any(b"Unread" in path.read_bytes() for path in Path("out").rglob("*.parquet"))

    add_order(database, -1, NEXT, NEXT)
    assert len(assert_as_dumped(database)) == 1
    # One line changes and another goes, an order moves to another customer and day, and a commit comes late.
    database(
        f"update lines set quantity = 9, updated = '{NEXT}' where number = 0 and sku = 'GIFT'",
        "delete from lines where number = 3 and sku = 'GIFT'",
        f"update lines set email = 'b@example.com', placed = placed + '40 days', updated = '{NEXT}' where number = 3",
        f"update lines set price = 1, updated = '{LAST - timedelta(1)}' where number = 6",
    )
    add_order(database, -2, LAST - timedelta(100), LAST - timedelta(1))
    assert 1 < len(assert_as_dumped(database)) < 6

    database("delete from lines where number = 9")
    assert_as_dumped(database)
    # Neither `updated_at` nor the count of rows tells of this.
    before, _ = staged(FROM_QUERY)
    database("delete from lines where number = 1")
    add_order(database, -3, LAST - timedelta(90), LAST - timedelta(90))
    assert_frame_equal(staged(FROM_QUERY)[0], before)
    next_week = Nightly().tonight + timedelta(7)
    monkeypatch.setattr(Nightly, "tonight", next_week)
    assert_as_dumped(database)


def test_orders_that_updated_at_cannot_tell_of_still_arrive(database):
    database(
        "update lines set updated = '2150-01-01' where number = 1", "update lines set number = null where number = 2"
    )
    add_order(database, -1, LAST, None)
    assert_as_dumped(database)
    database(
        "update lines set quantity = 7 where number = -1 or number is null",
        f"update lines set quantity = 8, updated = '{NEXT}' where number = 4",
    )
    assert_as_dumped(database)


@pytest.mark.parametrize("zone", ["", 'timezone = "America/Lima"'])
def test_postgresqls_own_types_are_read_as_they_are_shown(database, zone):
    database(
        f"alter database {database.name} set timezone = 'Asia/Tokyo'",
        "create type state as enum ('paid', 'cancelled')",
        "alter table lines alter price type money using price::numeric, alter quantity type numeric(9, 3),"
        "alter email type uuid using md5(email)::uuid, alter placed type timestamptz, alter sku type char(9),"
        "alter updated type date, add state state default 'paid', add void boolean default false",
        "update lines set state = 'cancelled' where number % 7 = 0",
        "update lines set void = true where number % 11 = 0",
    )
    more = f'status = "state"\ncancelled = "void"\ndecimal_mark = "."\n{zone}'
    assert_as_dumped(database, more)
    assert 0.7 < len(staged(FROM_QUERY + more)[0]) / len(LINES) < 0.85


def test_sqlite_with_any_type_in_any_cell(monkeypatch):
    monkeypatch.setenv(VARIABLE, "sqlite:///my shop.db")
    with pytest.raises(InputError, match=r"my shop\.db, which does not exist"):
        staged(FROM_QUERY)
    rows = LINES.with_columns(pl.col("placed", "updated").dt.strftime("%F %T"))
    with closing(sqlite3.connect("my shop.db", isolation_level=None)) as shop:
        shop.execute(f"create table lines ({', '.join(rows.columns)})")
        shop.execute("pragma synchronous = off")
        shop.executemany(f"insert into lines values ({', '.join('?' * rows.width)})", rows.rows())
        for change in (
            "price = null where rowid < 1500",
            f"price = '3', sku = 7, updated = '{NEXT}' where rowid = 900",
        ):
            shop.execute(f"update lines set {change}")
            with Path("lines.csv").open("w") as file:
                csv.writer(file).writerows([rows.columns, *shop.execute("select * from lines")])
            events, parsed = staged(FROM_QUERY)
            assert_frame_equal(events, staged(FROM_FILE, "dumped")[0])
        assert len(parsed) == 1
        shop.execute("update lines set price = 46.125, quantity = 1, email = x'fffe01'")
    events, _ = staged(FROM_QUERY.replace("-- all", "/* all */"))
    assert set(events["amount"]) == {46.125} and events["user_id"].n_unique() == 1


def test_the_copy_keeps_nothing_of_the_forgotten_and_all_of_those_who_share_their_telephone(database):
    database(
        "alter table lines add phone text default '555'",
        "update lines set street = email",
        "update lines set email = null, phone = null where sku = 'GIFT'",
    )
    gone, toml = LINES["email"][0], FROM_QUERY.replace('"email"', '["email", "phone"]') + 'attributes = ["street"]'
    Forgotten().having([gone, "555"], []).write(Path("out"))
    assert len(staged(toml)[0]) == len(LINES.remove(email=gone)) and traces(Path("out"), gone) == []


def test_init_and_check_work_on_a_query_and_users_come_from_one_too(database, command):
    toml = command("init", "--database", VARIABLE, "--query", "select * from lines").out
    assert f'database = "{VARIABLE}"' in toml and 'user = "email"' in toml and 'time = "placed"' in toml
    users = f"[users]\ndatabase = '{VARIABLE}'\nquery = \"select distinct email, 'f' as sex from lines\"\n"
    Path("shop.toml").write_text(f"{FROM_QUERY}{users}user = 'email'\ngender = 'sex'\n")
    facts = json.loads(command("check", "--config", "shop.toml", "--json").out)
    assert (facts["rows"], facts["orders"]) == (len(LINES), LINES["number"].n_unique())
    assert facts["files"][-1]["counts"]["kept"] == facts["customers"] and not Path("data").exists()


def test_a_connection_lost_in_mid_read_is_a_plain_error_and_the_copy_stays(database, monkeypatch):
    staged(FROM_QUERY)
    copy = {path: path.read_bytes() for path in Path("out/cache/fetched").rglob("*.*")}
    with database.cut_after(20_000) as relayed:
        monkeypatch.setenv(VARIABLE, relayed.url)
        with pytest.raises(RunError, match=r"Cannot read the query of \[events\] .* Nothing was changed"):
            staged(FROM_QUERY)
    assert {path: path.read_bytes() for path in Path("out/cache/fetched").rglob("*.*")} == copy


def test_reading_is_one_snapshot_and_cannot_write(database):
    with transaction(Address.of(VARIABLE)) as opened:
        seen = opened.execute("select count(*) from lines", doing="")
        database.load("lines", LINES.head(5))
        assert opened.execute("select count(*) from lines", doing="") == seen
    database("create sequence tickets")
    with pytest.raises(InputError, match="read-only"):
        staged(FROM_QUERY.replace("* from lines", "*, nextval('tickets') from lines"))


@pytest.mark.parametrize(
    ("toml", "url", "status", "words"),
    [
        (
            FROM_QUERY,
            "postgresql://shop:wrong{password}@127.0.0.1:{port}/postgres",
            1,
            "password authentication failed",
        ),
        (
            FROM_QUERY,
            "postgresql://127.0.0.1:{port}/postgres?user=shop&password=x{password}",
            1,
            "authentication failed",
        ),
        (FROM_QUERY, "postgresql+psycopg2://shop:{password}@127.0.0.1:{port}/postgres", 2, '"lines" does not exist'),
        (FROM_QUERY, "mysql://shop:{password}@127.0.0.1/shop", 2, "no URL that we know"),
        (FROM_QUERY, "", 2, f"{VARIABLE} is not set"),
        (FROM_QUERY.replace('"sku"', '"code"'), "{url}", 2, "The query of [events] has no column 'code'"),
        (FROM_QUERY.replace(VARIABLE, "{url}"), "", 2, "put the URL in an environment variable"),
        (FROM_FILE.replace("lines.csv", "{url}"), "", 2, "put the URL in an environment variable"),
        (FROM_QUERY + 'path = "a.csv"', "{url}", 2, "either path"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_is_named_without_the_password(database, command, monkeypatch, toml, url, status, words):
    values = {"password": PASSWORD, "port": database.port, "url": database.url}
    monkeypatch.setenv(VARIABLE, url.format(**values))
    Path("shop.toml").write_text(toml.format(**values))
    said = command("train", "--config", "shop.toml", status=status).err
    assert words in said and "s3" not in said and "zz" not in said


def test_a_value_that_the_database_quotes_stays_out_of_logs(database):
    with pytest.raises(InputError, match="withheld") as caught:
        staged(FROM_QUERY.replace("from lines", "from lines where email::int > 0"))
    assert "@example.com" not in str(caught.value) and "invalid input syntax" in caught.value.in_full
