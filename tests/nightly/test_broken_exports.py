"""An export that has lost history publishes nothing."""

from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest
from prefect import get_client
from prefect.client.schemas.filters import LogFilter
from prefect.client.schemas.sorting import FlowRunSort
from prefect.logging.handlers import APILogHandler

from flows.store.nights import read_history
from flows.store.runs import read_champion
from tests.nightly.conftest import FIRST, LATER, fails, night
from tests.nightly.shop import DAY

BROKEN = {
    "the last 30 days": DAY.gt(FIRST - timedelta(30)),
    "weeks missing": ~DAY.is_between(FIRST - timedelta(50), FIRST - timedelta(30)),
    "cut off in time": DAY.lt(FIRST - timedelta(40)),
    "cut off by customer": pl.int_range(pl.len()) < 0.3 * pl.len(),
}


def export(shop, *kept, until=LATER[0]):
    shop.orders.filter(DAY.le(until), *kept).write_csv(shop.file(FIRST))


@pytest.mark.parametrize("kept", BROKEN.values(), ids=BROKEN)
def test_a_night_refuses_it(shop, kept):
    export(shop, kept)
    fails(shop, "lost_history failed.*--accept-log")


def test_score_and_train_refuse_it_too_until_it_is_accepted_once(shop, command):
    export(shop, BROKEN["the last 30 days"])
    for name in ("score", "train"):
        assert "has lost history" in command(name, *shop.flags, status=2).err
    command("nightly", *shop.flags, "--accept-log")
    shop.deliver(LATER[1])
    assert night(shop).as_of == LATER[1]


def test_a_rolling_export_with_late_cancellations_passes(shop):
    export(
        shop, DAY.gt(shop.orders.select(DAY.min()).item() + timedelta(2)), pl.col("InvoiceNo") % 40 > 0, until=LATER[2]
    )
    assert night(shop).as_of == LATER[2]
    assert read_history(shop.out).night.warnings == []


@pytest.mark.parametrize(("days", "check"), [(60, "stray_days"), (20, "holes")])
def test_one_row_mistyped_ahead_is_refused(shop, days, check):
    shop.orders.head(1).with_columns(InvoiceDate=FIRST + timedelta(days)).write_csv(shop.file(LATER[0]))
    fails(shop, f"{check} failed")


def test_a_first_training_refuses_a_hole_and_once_told_learns_around_it(shop, command):
    export(shop, ~DAY.is_between(FIRST - timedelta(35), FIRST - timedelta(3)))
    flags = ("--config", shop.config, "--out", "new")
    assert "next to nobody bought in the 34 days" in command("train", *flags, status=2).err
    command("train", *flags, "--accept-log")
    run = read_champion(Path("new"))
    assert run.seen_until < FIRST - timedelta(31) and run.held_out.positives > 0.15 * run.held_out.rows
    command("score", *flags)


def test_a_cell_reaches_the_terminal_but_not_prefect(shop, command):
    shop.orders.head(1).with_columns(Quantity=pl.lit("Ann Smith")).write_csv(shop.file(LATER[0]))
    assert "Ann Smith" in command("nightly", *shop.flags, status=2).err
    APILogHandler().flush()
    with get_client(sync_client=True) as client:
        runs = [
            run
            for run in client.read_flow_runs(sort=FlowRunSort.START_TIME_DESC)
            if run.parameters.get("out") == str(shop.out)
        ]
        logs = client.read_logs(LogFilter(flow_run_id={"any_": [runs[0].id]}))
    stored = " ".join([runs[0].state.message, *(log.message for log in logs)])
    assert "column 'Quantity'" in logs[-1].message and "Ann Smith" not in stored


def test_without_a_live_list_a_training_may_use_less_history_but_no_new_hole(shop, command):
    (shop.out / "current").unlink()
    export(shop, ~DAY.is_between(FIRST - timedelta(60), FIRST - timedelta(30)))
    assert "holes failed" in command("train", *shop.flags, status=2).err
    export(shop, BROKEN["the last 30 days"])
    assert "Chosen" in command("train", *shop.flags).out


def test_another_mapping_does_not_excuse_lost_days(shop):
    shop.config.write_text(shop.config.read_text().replace("[events]", '[events]\ntimezone = "Europe/London"'))
    export(shop, BROKEN["cut off in time"])
    fails(shop, "lost_history failed")


def test_a_row_mistyped_a_week_ahead_is_a_warning(shop):
    shop.orders.head(1).with_columns(InvoiceDate=FIRST + timedelta(7)).write_csv(shop.file(LATER[0]))
    night(shop)
    assert any("Was the shop closed?" in warning for warning in read_history(shop.out).night.warnings)
