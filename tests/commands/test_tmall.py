import json
import subprocess
import sys

import httpx
import polars as pl
import pytest

import features
from flows import modeling
from tests.logs import random_tmall, write_tmall

QUICK = ("--folds", 2, "--recipe", "full")


@pytest.fixture
def data(tmp_path):
    return write_tmall(tmp_path / "in", *random_tmall(0))


def champion(out):
    return json.loads((out / "champion.json").read_text())


def test_an_experiment_replaces_the_champion_only_when_promoted(command, server, data, tmp_path):
    train, out = ("train", "--data", data, "--out", "out"), tmp_path / "out"
    command(*train, *QUICK)
    first = champion(out)
    assert "is still full/none" in command(*train, "--sampler", "under", "--folds", 2).out
    assert champion(out) == first
    command(*train, "--sampler", "under", "--folds", 2, "--promote")
    assert (champion(out)["recipe"], champion(out)["sampler"]) == ("classic", "under")


def test_every_asked_pair_is_scored_in_order_and_as_in_a_notebook(command, server, data, tmp_path):
    asked = pl.DataFrame({"user_id": [5, 999_999, 3, 5, 7], "merchant_id": [1, 1, 999_999, 1, 2], "prob": None})
    asked.write_csv(data / "test_format1.csv")
    flags, out = ("--data", data, "--out", "out"), tmp_path / "out"
    assert "Run `repeat-buyers train`" in command("score", *flags, status=2).err
    command("train", *flags, *QUICK)
    command("score", *flags)

    scores = pl.read_csv(out / "scores.csv")
    assert scores.drop("prob").equals(asked.drop("prob")) and scores.columns == asked.columns
    table = features.build(data, out=tmp_path / "notebook")
    in_notebook = modeling.score(modeling.train(table, recipe="full", folds=2), table)
    both = scores.join(in_notebook, on=["user_id", "merchant_id"])
    assert len(both) == 5 and both["prob"].to_list() == pytest.approx(both["prob_right"].to_list(), abs=1e-6)
    assert modeling.score(modeling.load_champion(out), table)["prob"].to_list() == pytest.approx(in_notebook["prob"])

    (out / "champion.json").write_text(json.dumps(champion(out) | {"format_version": 99}))
    assert "format version 99" in command("score", *flags, status=2).err


@pytest.mark.parametrize(
    ("file", "edit", "message"),
    [
        ("user_info_format1.csv", None, "user_info"),
        ("user_log_format1.csv", lambda lines: [line.rsplit(",", 1)[0] for line in lines], "action_type"),
        ("user_log_format1.csv", lambda lines: [*lines[:9], "1,2.7,3,4,5,0829,0"], "line 10, column 'item_id'"),
        ("user_log_format1.csv", lambda lines: lines[:1], "The log is empty"),
        ("train_format1.csv", lambda lines: lines[:1] + [line[:-1] + "0" for line in lines[1:]], "needs both"),
        (
            "train_format1.csv",
            lambda lines: lines[:1] + [line[:-1] + str(int(at % 35 == 0)) for at, line in enumerate(lines[1:])],
            "SMOTE needs at least 6",
        ),
    ],
    ids=["missing file", "missing column", "malformed row", "empty log", "single class", "too few for SMOTE"],
)
def test_bad_input_is_named_and_leaves_no_run(command, server, data, tmp_path, file, edit, message):
    if edit:
        (data / file).write_text("\n".join(edit((data / file).read_text().splitlines())) + "\n")
    else:
        (data / file).unlink()
    assert message in command("train", "--data", data, "--out", "out", "--sampler", "smote", status=2).err
    assert not list(tmp_path.glob("out/runs/*"))


@pytest.mark.parametrize("flags", [["--help"], ["--sampler", "smoat"], ["--folds", "1"], ["--memory", "lots"]])
def test_help_and_refused_flags_load_no_heavy_library(flags):
    command = [sys.executable, "-X", "importtime", "-m", "flows.train", *flags]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == (0 if flags == ["--help"] else 2)
    assert not [name for name in ("prefect", "polars", "sklearn", "duckdb") if f" {name}\n" in done.stderr]


def test_the_real_slices_train(real_data, tmp_path):
    table = features.build(real_data / "tmall-sale-day", out=tmp_path)
    [figures] = modeling.train(table, recipe="full").metrics.filter(split="test").to_dicts()
    # Above the classic recipe's .56, and below the .71 that would mean a leak.
    assert 0.6 < figures["auc"] < 0.71


def test_with_no_input_the_demo_runs_apart_from_real_output(run, tmp_path, prefect_env):
    done = run("flows.train", "--sampler", "smote", "--folds", 2)
    out = tmp_path / "data/processed"
    [folder] = (out / "demo/runs").iterdir()
    assert [path.name for path in out.iterdir()] == ["demo"]
    assert all("DEMO" in text for text in (done.stdout, (folder / "metrics.md").read_text()))
    assert "prefect" not in (done.stdout + done.stderr).lower() and str(folder) in done.stdout

    metrics, record = pl.read_csv(folder / "metrics.csv"), json.loads((folder / "run.json").read_text())
    assert ",".join(metrics.columns) == (
        "recipe,sampler,split,rows,positives,precision,recall,f1,f2,auc,auc_low,auc_high,"
        "average_precision,brier,lift_top10,threshold"
    )
    predictions = pl.read_parquet(folder / "predictions.parquet")
    assert predictions.columns == ["user_id", "merchant_id", "cutoff", "recipe", "sampler", "fold", "label", "prob"]
    assert record["is_demo"] and len(predictions) == record["rows"]["labelled"] == metrics["rows"][1]

    latest = httpx.get(f"{prefect_env['PREFECT_API_URL']}/artifacts/metrics/latest", trust_env=False).json()
    assert f"{metrics['auc'][1]:.3f}" in latest["data"]
    assert "DEMO" in run("flows.score").stdout
    assert pl.read_csv(out / "demo/campaign.csv")["reason_1"].is_not_null().mean() > 0.9
