"""Several campaigns over several days."""

import subprocess
import sys
from datetime import timedelta

import polars as pl

from features.settings import Nightly
from flows.store.scorings import LISTINGS, Scoring, live_scoring
from tests.nightly.conftest import FIRST, HORIZON, LATER, night

MONDAY, TUESDAY = LATER[:2]
CAMPAIGNS = """
[campaigns.weekly]
top = 40
weekdays = ["monday"]
skip_listed_days = 7
[campaigns.daily]
top = 40
do_not_contact = "stop.csv"
"""


def configure(shop, more):
    shop.configure(HORIZON)
    shop.config.write_text(shop.config.read_text() + more)
    (shop.folder / "stop.csv").write_text("CustomerID\n")


def listed(shop, name):
    return pl.read_csv(shop.out / f"campaigns/{name}.csv")["user_id"].to_list()


def test_a_weekly_list_stands_uses_nobody_up_and_drops_who_refuses(shop, command):
    configure(shop, CAMPAIGNS)
    live = live_scoring(shop.out)
    assert "weekly starts with" in command("score", *shop.flags, "--as-of", FIRST, "--preview").out
    assert live_scoring(shop.out) == live and not (shop.out / "campaigns").exists()

    assert f"the first is drawn on Monday {MONDAY}" in command("score", *shop.flags, "--as-of", FIRST).out
    assert listed(shop, "weekly") == [] and not (shop.out / "campaign.csv").is_symlink()
    assert sorted(path.name for path in (shop.out / "send").iterdir()) == ["daily.csv", "weekly.csv"]
    shop.deliver(MONDAY)
    command("score", *shop.flags, "--as-of", MONDAY)
    refuser, *others = weekly = listed(shop, "weekly")
    assert len(weekly) == len(listed(shop, "daily")) == 40 and not set(weekly) & set(listed(shop, "daily"))
    said = command("explain", refuser.upper(), *shop.flags).out
    assert "on it at rank 1" in said and "were on an earlier campaign's list that day" in said

    (shop.folder / "stop.csv").write_text(f"CustomerID\n{refuser}\n")
    shop.deliver(TUESDAY)
    assert f"The list as of {MONDAY} stands" in command("score", *shop.flags, "--as-of", TUESDAY).out
    assert listed(shop, "weekly") == others and refuser not in (shop.out / "send/weekly.csv").read_text().split(",")
    assert set(others) & set(listed(shop, "daily"))
    assert command("explain", refuser, *shop.flags).out.count("are in a do-not-contact file") == 2

    for day in LATER[2:8]:
        shop.deliver(day)
    command("score", *shop.flags, "--as-of", LATER[7])
    assert len(listed(shop, "weekly")) == 40 and not set(listed(shop, "weekly")) & set(weekly)
    first_days = live_scoring(shop.out).table(LISTINGS).filter(campaign="weekly")["as_of"].value_counts()
    assert dict(first_days.rows()) == {MONDAY: 40, LATER[7]: 40}
    assert "customer-" not in (shop.out / "report.html").read_text()


def test_a_night_without_new_orders_still_draws_on_its_weekday(shop, monkeypatch):
    configure(shop, f"[campaign]\ntop = 5\n{CAMPAIGNS}")
    scorings = []
    for day in (FIRST, MONDAY, MONDAY, TUESDAY):
        monkeypatch.setattr(Nightly, "tonight", day)
        scorings.append(night(shop))
    assert [len(one.table("campaigns/weekly")) for one in scorings] == [0, 40, 40, 40]
    assert len({one.id for one in scorings}) == 2 and list(scorings[0].lists) == ["campaign", "weekly", "daily"]


def test_a_list_was_a_trial_only_if_it_is_replaced_on_the_day_that_it_was_drawn(shop, command, monkeypatch):
    def score(day, toml):
        monkeypatch.setattr(Nightly, "tonight", day)
        shop.configure(HORIZON)
        shop.config.write_text(f"{shop.config.read_text()}{toml}\ntop = 20\nskip_listed_days = 30\n")
        said, history = command("score", *shop.flags).out, live_scoring(shop.out).table(LISTINGS)
        return said, set(history.filter(campaign="twice")["user_id"])

    twice = "[campaigns.twice]\nweekdays = ['mon', 'tue']"
    score(MONDAY, twice)
    shop.deliver(MONDAY)
    _, monday = score(MONDAY, twice)
    assert monday == set(listed(shop, "twice")) and len(monday) == 20
    said, history = score(TUESDAY, twice)
    assert "has gained no day" in said and history - monday == set(listed(shop, "twice")) and len(history) == 40

    (shop.folder / "stop.csv").write_text(f"{listed(shop, 'twice')[0]}\n")
    assert score(LATER[2], f"{twice}\ndo_not_contact = 'stop.csv'")[1] == history and len(listed(shop, "twice")) == 19
    said, kept = score(LATER[2], "[campaigns.other]")
    assert kept == history and "twice (no longer drawn)" in said
    assert "other" in live_scoring(shop.out).table(LISTINGS)["shared_with"]
    score(LATER[2], twice)
    assert "other" not in pl.concat(live_scoring(shop.out).table(LISTINGS)["campaign", "shared_with"])


def test_a_planted_effect_is_found_early_and_outlives_the_pruned_lists(shop, command):
    halves = (
        f"""[campaigns.{name}]\nshare = 1\ncontrol_share = 0.5\nwhere = "user_id[-1] {sign} '5'"\n"""
        for name, sign in (("sent", "<"), ("unsent", ">="))
    )
    configure(shop, "".join(halves))
    command("score", *shop.flags)
    targets = pl.read_csv(shop.out / "send/sent.csv").select(CustomerID="user_id").with_row_index("InvoiceNo", 10**6)
    orders = targets.with_columns(InvoiceDate=MONDAY, StockCode=1, Quantity=1, UnitPrice=20)
    orders.select(shop.orders.columns).write_csv(shop.folder / "orders/won.csv")
    for last_day, seen in ((TUESDAY, "of their time to buy gone by"), (FIRST + timedelta(HORIZON + 1), "")):
        for day in LATER[: LATER.index(last_day) + 1]:
            shop.deliver(day)
        said = command("score", *shop.flags).out
        results = pl.read_csv(shop.out / "campaign_results.csv").filter(measure="orders")
        assert dict(results.select("campaign", "verdict").rows()) == {"sent": "works", "unsent": "none shown"}
        assert results["effect_low"][0] < 1 < results["effect_high"][0] and "It works" in said and seen in said
        for old in Scoring.all_in(shop.out)[:-1]:
            old.discard()


def test_explain_loads_neither_prefect_nor_a_model(shop, command):
    program = [sys.executable, "-X", "importtime", "-m", "flows.explain", "customer-3", *shop.flags]
    done = subprocess.run(program, capture_output=True, text=True, check=True)
    row = pl.read_parquet(shop.out / "customers.parquet").filter(user_id="customer-3").row(0, named=True)
    assert f"Segment: {row['segment']}" in done.stdout and f"{row['prob']:.0%} chance" in done.stdout
    assert not {line.split()[-1] for line in done.stderr.splitlines()} & {"prefect", "xgboost", "scipy"}
    assert "was not scored" in command("explain", "nobody", *shop.flags, status=2).err
