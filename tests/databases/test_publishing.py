"""Nights from a database into a database."""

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
from features.errors import InputError, RunError
from features.settings.mapping import Publish
from flows.store.publishing import publish_tables
from flows.store.scorings import live_scoring
from tests.commands.test_server import ask
from tests.databases.conftest import FROM_FILE, FROM_QUERY, LAST, LINES, VARIABLE

CAMPAIGNS = """
[target]
horizon_days = 14
[campaigns.best]
columns = ["street", "price"]
[campaigns.once]
audience = "one_time"
"""
PUBLISH = f'[publish]\ndatabase = "{VARIABLE}"\ntable = "scores"\n'
TARGET = Publish(database=VARIABLE, table="scores")


def test_nights_from_a_query_equal_its_csv_and_reach_the_database(database, command, server, monkeypatch, prefect_env):
    Path("shop.toml").write_text(FROM_QUERY + CAMPAIGNS + PUBLISH)
    flags, out = ("--config", "shop.toml", "--out", "out"), Path("out")

    def assert_published():
        customers = pl.read_parquet(out / "customers.parquet")
        published = database('select * from scores order by user_id collate "C"').drop("as_of")
        assert_frame_equal(published, customers, check_dtypes=False)
        for name in ("best", "once"):
            listed = pl.read_parquet(out / f"campaigns/{name}.parquet")
            published = database(f"select * from scores_lists where campaign = '{name}' order by rank")
            assert_frame_equal(published.select(listed.columns), listed, check_dtypes=False)
        return customers

    assert "Published" in command("nightly", *flags).out
    subprocess.run(database.dump_command("select * from lines", "lines.csv"), check=True)
    Path("file.toml").write_text(FROM_FILE + CAMPAIGNS)
    for flow in ("train", "score"):
        command(flow, "--config", "file.toml", "--out", "from-file")
    assert_frame_equal(assert_published(), pl.read_parquet("from-file/customers.parquet"), abs_tol=1e-6)

    # The night's files are written, and then the table refuses its rows.
    database.load(
        "lines", LINES.head(1).with_columns(number=pl.lit(-1, pl.Int64), placed=LAST + timedelta(1), updated=LAST)
    )
    database("alter table scores_lists add constraint never check (false) not valid")
    assert "Cannot write scores_lists" in command("nightly", *flags, status=2).err
    assert database("select max(as_of) from scores").item() == LAST.date() < live_scoring(out).as_of
    assert "failed" in command("runs", "--status", *flags, status=1).err
    database("alter table scores_lists drop constraint never")
    assert "Nothing is new" in command("nightly", *flags).out
    customers = assert_published()

    command("forget", gone := customers["user_id"][0], "--out", out)
    assert len(assert_published()) == len(customers) - 1
    command("score", *flags)
    assert gone not in assert_published()["user_id"]
    copy = pl.read_parquet(list(out.glob("cache/fetched/events/*.parquet")))
    assert gone not in copy["email"] and copy["street"].null_count() == len(LINES.filter(email=gone)) + (
        gone == LINES["email"][0]
    )

    monkeypatch.setenv(VARIABLE, database.url.replace("s3", "s3cr"))
    assert "password authentication failed" in command("nightly", *flags, status=1).err
    assert_published()
    runs = ask(prefect_env["PREFECT_API_URL"], "/flow_runs/filter", sort="START_TIME_DESC", limit=6)
    assert runs[0]["state_type"] == "FAILED" and "r@et" not in str(runs) and "r%40et" not in str(runs)
    assert not [path for path in out.rglob("*.json") if "r%40et" in path.read_text() or "r@et" in path.read_text()]


def test_readers_views_and_grants_outlast_a_publication(database, shop):
    live, role = live_scoring(shop.out), f"reader_{database.name}"
    publish_tables(TARGET, live)
    database(
        f"create role {role}",
        f"grant select on scores to {role}",
        "create view likely as select user_id from scores where prob > 0.1",
        "delete from scores where prob < 0.3",
    )
    with transaction(Address.of(VARIABLE)) as reader:
        reader.execute("select 1", doing="")
        before = len(database("select * from scores"))
        publish_tables(TARGET, live)
        assert len(reader.execute("select * from scores", doing="")) == before
    customers = live.table("customers")
    assert before < len(database(f"set role {role}", "select * from scores")) == len(customers)
    assert len(database("select * from likely")) == (customers["prob"] > 0.1).sum()

    # As from a champion that had no such forecast.
    database("alter table scores drop expected_spend")
    publish_tables(TARGET, live)
    assert database("select sum(expected_spend) from scores").item() == pytest.approx(customers["expected_spend"].sum())


def test_a_lost_connection_or_a_rehearsal_leaves_the_rows(database, shop, monkeypatch):
    live = live_scoring(shop.out)
    publish_tables(TARGET, live)
    database("update scores set as_of = as_of + 1")
    before = database("select * from scores")
    with database.cut_after(20_000) as relayed, monkeypatch.context() as patch:
        patch.setenv(VARIABLE, relayed.url)
        with pytest.raises(RunError, match=r"Cannot write scores .* Nothing was changed"):
            publish_tables(TARGET, live)
    rehearsed = live.model_copy(update={"settings": live.settings.model_copy(update={"as_of": live.as_of})})
    assert "keeps its later rows" in publish_tables(TARGET, rehearsed)
    assert_frame_equal(database("select * from scores"), before)


@pytest.mark.parametrize(
    "theirs",
    [
        "table Scores as select 1 as one",
        "view scores_lists as select 1 as one",
        "table scores (like ours including all)",
        "table scores ()",
    ],
)
def test_a_table_that_we_did_not_make_is_left_alone(database, shop, theirs):
    publish_tables(Publish(database=VARIABLE, table="public.ours"), live := live_scoring(shop.out))
    database(f"create {theirs}")
    with pytest.raises(InputError, match="exists"):
        publish_tables(TARGET, live)
    assert len(database("select relname from pg_class where relname like 'scores%'")) == 1


def test_sqlite(shop, monkeypatch, tmp_path):
    monkeypatch.setenv(VARIABLE, f"sqlite:///{tmp_path}/scores.db")
    live = live_scoring(shop.out)
    publish_tables(TARGET, live)
    with closing(sqlite3.connect(tmp_path / "scores.db", isolation_level=None)) as theirs:
        theirs.executescript("create view ids as select user_id, as_of from scores; create table Mine_Lists (one)")
        publish_tables(TARGET, live)
        assert theirs.execute("select * from ids").fetchall() == [
            (one, str(live.as_of)) for one in live.table("customers")["user_id"]
        ]
        with pytest.raises(InputError, match="we did not make it"):
            publish_tables(Publish(database=VARIABLE, table="mine"), live)
        assert not theirs.execute("select * from sqlite_master where name = 'mine'").fetchall()
