"""What each released format stored opens whole. write_fixture.py made the archives, each with its own release."""

import io
import shutil
import tarfile
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import features
from flows import modeling
from flows.intent.store import IntentRun, current_run, publish
from flows.store.runs import read_champion
from tests.logs import random_orders

ARCHIVES = sorted(Path(__file__).parent.glob("format-*.tar.xz"))
INPUTS = {"tmall": {"data": "tmall/data"}, "shop": {"config": "shop/shop.toml"}}


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name.partition(".")[0])
def stored(request, tmp_path, monkeypatch):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="tar")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def by_pair(scores):
    """Addresses are compared in any case of letters."""
    user = pl.col("user_id").cast(pl.String).str.to_lowercase()
    return scores.select(user, "merchant_id", "prob").sort("user_id", "merchant_id")


@pytest.mark.parametrize("name", INPUTS)
def test_every_run_is_listed_and_gives_the_scores_that_it_gave(stored, command, one_training_cutoff, name):
    out = stored / name / "out"
    runs, scorings = (sorted(out.glob(f"{kind}/*")) for kind in ("runs", "scorings"))
    assert [row.split()[1] for row in command("runs", "--out", out).out.splitlines()[2:]] == [run.name for run in runs]
    # Each run scored at least once.
    assert len(scorings) >= len(runs) == 2
    for scoring in scorings:
        record = pl.read_json(scoring / "scoring.json").row(0, named=True)
        command("runs", "--out", out, "--promote", record["run"])
        table = features.build(**INPUTS[name], out=out, as_of=record["as_of"]).filter("is_scored")
        now = modeling.score(modeling.load_champion(out), table)
        assert_frame_equal(by_pair(now), by_pair(pl.read_parquet(scoring / "scores.parquet")), abs_tol=1e-6)


def test_every_intent_model_predicts_what_it_did(stored, command):
    for model in ("xgboost", "network", "logistic", "bayes", "knn"):
        said = command("intent", "predict", "intent/new.csv", "--model", model, "--out", "intent/out").out
        assert_frame_equal(pl.read_csv(io.StringIO(said)), pl.read_csv(f"intent/{model}.csv"), abs_tol=1e-9)


def test_the_tmall_champion_writes_the_same_submission(stored, command, server):
    before = pl.read_csv("tmall/out/scores.csv")
    command("score", "--data", "tmall/data", "--out", "tmall/out")
    assert_frame_equal(pl.read_csv("tmall/out/scores.csv"), before, abs_tol=1e-6)
    assert len(list(stored.glob("tmall/out/scorings/*"))) == 3


def test_the_nights_carry_on(stored, command, server):
    out = stored / "shop/out"
    drift, outcomes = (pl.read_parquet(out / f"current/{name}.parquet") for name in ("drift", "outcomes"))
    champion, [day, *_] = (out / "champion.json").read_text(), sorted(stored.glob("shop/later/*"))
    groups = pl.read_parquet(out / "campaign.parquet").select(pl.col("user_id").str.to_lowercase(), "group")
    day.rename(stored / "shop/orders" / day.name)

    said = command("nightly", "--config", "shop/shop.toml", "--out", out).out

    assert "The champion gave only prob" in said and (out / "champion.json").read_text() != champion
    assert "expected_spend" in pl.read_csv(out / "customers.csv").columns
    new_drift, new_outcomes = (pl.read_parquet(out / f"current/{name}.parquet") for name in ("drift", "outcomes"))
    assert_frame_equal(new_drift.head(len(drift)), drift)
    assert_frame_equal(new_outcomes.head(len(outcomes)), outcomes)
    assert str(new_drift["as_of"][-1]) == day.stem and new_drift["psi"][len(drift)] > 0
    both = pl.read_parquet(out / "campaign.parquet").join(groups, on="user_id")
    assert len(both) > 50 and both["group"].to_list() == both["group_right"].to_list()
    # The second stored night's horizon closes tonight.
    [realised] = new_outcomes[len(outcomes) :].to_dicts()
    orders = pl.read_csv("shop/orders/*.csv", try_parse_dates=True)
    scored = pl.read_parquet(sorted(out.glob("scorings/*"))[1] / "scores.parquet")
    buyers = orders.filter(pl.col("day") > realised["as_of"], pl.col("quantity") > 0)["customer"]
    assert realised["positives"] == len(set(buyers) & set(scored["user_id"])) > 0


def test_a_champion_without_forecasts_gives_prob_and_a_rollback_to_it_holds(stored, command, server):
    out, flags = stored / "shop/out", ("--config", "shop/shop.toml", "--out", "shop/out")
    old, before = read_champion(out), pl.read_parquet(out / "scores.parquet")
    assert "gives only prob" in command("score", *flags).out
    assert_frame_equal(by_pair(pl.read_parquet(out / "customers.parquet")), by_pair(before), abs_tol=1e-6)
    assert "is promoted" in command("nightly", *flags).out and (out / "forecast.csv").exists()
    command("runs", "--out", out, "--promote", old.id)
    assert "No retraining was due" in command("nightly", *flags).out and not (out / "forecast.csv").is_symlink()


def test_a_night_retrains_where_the_same_files_now_give_other_events(stored, command, server, one_training_cutoff):
    history = min(stored.glob("shop/orders/*"))
    orders = pl.read_csv(history)
    # To the release that trained the champion, this was one more customer.
    nobody = orders["customer"].mode().min()
    orders.with_columns(pl.col("customer").replace(nobody, "#N/A")).write_csv(history)
    flags = ("--config", "shop/shop.toml", "--out", "shop/out")
    command("score", *flags)
    said = command("nightly", *flags).out
    assert "now reads differently" in said and "is promoted" in said


def test_the_default_statuses_of_a_stored_run_are_still_the_default(stored):
    assert read_champion(stored / "shop/out").settings.events.exclude_statuses is None


def test_a_stored_champion_tells_another_shop_and_a_broken_export(stored, command, server):
    flags, history = ("--config", "shop/shop.toml", "--out", "shop/out"), min(stored.glob("shop/orders/*"))
    orders = pl.read_csv("shop/orders/*.csv")
    for path in stored.glob("shop/orders/*"):
        path.unlink()
    for broken in (orders.head(300), orders.filter(pl.col("day") < "2024-03-20")):
        broken.write_csv(history)
        assert "has lost history" in command("nightly", *flags, status=2).err
    other = random_orders(seed=1, customers=300, days=92).with_row_index("number")
    other.with_columns(customer=pl.format("C{}@Example.com", "customer"), sku=1, kind=1).write_csv(history)
    assert "another shop's log" in command("score", *flags, status=2).err


def test_a_stored_intent_run_is_pruned_around_what_was_added(stored):
    [run] = IntentRun.all_in(stored / "intent/out")
    (run.folder / "models/notes.txt").write_text("mine")
    run.discard()
    assert [path.name for path in run.folder.rglob("*") if path.is_file()] == ["notes.txt"]


def test_a_copy_of_the_intent_folder_takes_a_new_run(stored):
    out = shutil.copytree(stored / "intent/out", stored / "copy")
    newer = current_run(out).save(out, lambda folder: (folder / "metrics.md").write_text("newer"), {})
    assert publish(out, newer) and current_run(out) == newer
    assert {path.name for path in out.iterdir()} == {".lock", "intent", "intent-runs"}
