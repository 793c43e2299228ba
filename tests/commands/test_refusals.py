"""What is refused before any work: settings out of range, and output that would destroy a file."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.logs import random_orders, write_shop


@pytest.mark.parametrize(
    "setting",
    [
        "[campaign]\nskip_bought_days = 999999",
        "[campaign]\nskip_listed_days = 999999",
        "[campaign]\ntop = 99999999999999999999",
        "[campaigns.a]\nmargin = 40",
        "[campaigns.a]\nweekdays = 'someday'",
        "[campaigns.a]\nlift = 0.1",
        "[target]\nwindow_days = 9999999999",
        "[weights]\nbuys = 1e308",
    ],
)
def test_a_setting_out_of_range_is_named(command, tmp_path, setting):
    config = write_shop(tmp_path, random_orders(customers=5), setting)
    [message] = command("score", "--config", config, status=2).err.splitlines()
    assert setting.split()[1] in message


@pytest.mark.parametrize(
    ("toml", "words"),
    [
        ('[campaigns."../up"]', "cannot name a file"),
        ("[campaigns.Campaign]", "share its files"),
        ("[campaigns.vip]\n[campaigns.VIP]", "share its files"),
        (
            "[campaigns.a]\nwhere = 'spent > 1'",
            '`where` under [campaigns.a] fails: Binder Error: Referenced column "spent"',
        ),
        ("[campaigns.a]\nwhere = 'spend'", "must be true or false"),
        ("[campaigns.a]\nwhere = 'true; select 1'", "more than one statement"),
        ("""[campaigns.a]\nwhere = "exists (from read_csv('orders.csv'))\"""", "disabled"),
    ],
)
def test_a_campaign_that_cannot_be_drawn_is_refused_before_training(command, tmp_path, toml, words):
    config = write_shop(tmp_path, random_orders(customers=5), toml)
    assert words in command("train", "--config", config, status=2).err


def test_a_hint_names_the_command_as_it_was_typed(tmp_path):
    for program, hint in (
        ([Path(sys.executable).with_name("repeat-buyers"), "runs"], "repeat-buyers train"),
        ([sys.executable, "-m", "flows.runs"], "python -m flows.train"),
    ):
        said = subprocess.run([*program, "--out=my out"], cwd=tmp_path, capture_output=True, text=True).stderr
        assert f"`{hint} --out 'my out'`" in said


@pytest.mark.parametrize("flags", ["--seed 1.7", "--as-of 9999-12-31", "--as-of 01/02/2024", "--sed 1"])
def test_a_wrong_flag_is_named(command, flags):
    [message] = command("train", *flags.split(), status=2).err.splitlines()
    assert flags.split()[0] in message


def test_build_replaces_only_a_feature_table(command, tmp_path):
    more = '[target]\nhorizon_days = 60\n[campaign]\ndo_not_contact = "stop.csv"'
    build = (
        "build",
        "--config",
        write_shop(tmp_path, random_orders(customers=50), more),
        "--recipe",
        "classic",
        "--to",
    )
    theirs = {"stop.csv": "0003\n", "notes.csv": "user_id,merchant_id,prob\n", "odd.parquet": "PAR1"}
    for name, text in theirs.items():
        Path(name).write_text(text)
    Path("alias.csv").symlink_to("orders.csv")
    for name in ("orders.csv", "alias.csv", "stop.csv"):
        assert "is among the input" in command(*build, name, status=2).err
    for name in ("notes.csv", "odd.parquet"):
        assert "is not what this command writes" in command(*build, name, status=2).err
    assert {name: Path(name).read_text() for name in theirs} == theirs
    for _ in range(2):
        assert "Wrote" in command(*build, "table.csv").out
