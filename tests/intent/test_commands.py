import io
import json
import shutil
import subprocess
import sys

import polars as pl
import pytest

from features.errors import InputError
from flows.intent.settings import MODELS, IntentSettings
from flows.intent.store import KEEP_RUNS, load_model, publish
from flows.intent.use import export, predict
from tests.intent.conftest import changed, intent_run


def test_train_then_experiment(command, server, visits_csv, tmp_path):
    (tmp_path / "intent.toml").write_text('out = "out"\nthreads = 1\ntest_size = 0.2\n')
    said = command("intent", "train", visits_csv, "--config", "intent.toml").out
    intent = tmp_path / "out/intent"
    record = json.loads((intent / "run.json").read_text())
    champion = record["champion"]
    assert f"The model that predicts is {champion}" in said
    shown = pl.read_csv(intent / "metrics.csv")["model"]
    assert set(shown) == {*MODELS, "logistic at 0.5", f"{champion} without PageValues"}
    predictions = pl.read_parquet(intent / "predictions.parquet")
    assert predictions.columns == ["row", "model", "fold", "label", "prob"] and len(predictions) == 6 * 400
    assert record["epochs"][0].keys() >= {"train_loss", "validation_accuracy"}
    assert {path.suffix for path in intent.glob("models/*/*")} == {".json", ".ubj", ".parquet"}

    production = intent.resolve()
    said = command("intent", "train", visits_csv, "--model", "knn", "--test-size", 0.4, "--out", "out").out
    lines = dict(line.split(": ") for line in said.splitlines() if line.startswith(("Correct", "Incorrect", "True ")))
    assert int(lines["Correct"]) + int(lines["Incorrect"]) == 800
    assert lines["True Positive Rate"][-4] == "." and lines["True Negative Rate"].endswith("%")
    assert intent.resolve() == production and "--promote" in said and f"predicts is {champion}" in said


def test_the_demo_says_so_and_stays_apart(command, server, visits_csv, tmp_path):
    said = command("intent", "train", "--model", "network", "--prepare", "selected", "--out", "out").out
    assert "generated demo" in said and "not comparable" in said and not (tmp_path / "out/intent").exists()
    for name in ("metrics.csv", "metrics.md", "predictions.parquet", "run.json"):
        assert b"generated demo" in (tmp_path / "out/demo/intent" / name).read_bytes()
    assert "generated demo" in command("intent", "export", "--out", "out").out
    done = subprocess.run([tmp_path / "out/demo/export/network", visits_csv], capture_output=True, text=True)
    assert len(done.stdout.split()) == 2_000 and "generated demo" in done.stderr


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("train absent.csv", "absent.csv"),
        ("train --without Colour", "no column Colour"),
        ("train --test-size 1.5", "--test-size"),
        ("train --folds 5 --test-size 0.2", "not both"),
        ("predict -", "intent train FILE"),
        ("export --model knn", "Choose from"),
    ],
)
def test_refusals_write_nothing(command, tmp_path, flags, cause):
    assert cause in command("intent", *flags.split(), status=2).err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", MODELS)
def test_a_saved_model_predicts_the_same_and_keeps_the_id(out, outcome, drawn, table, tmp_path, name):
    ids = pl.Series("Session", [f"{number:05}" for number in range(len(drawn))])
    drawn.drop("Revenue").with_columns(ids).write_csv(tmp_path / "new.csv")
    predict(tmp_path / "new.csv", name, tmp_path / "scored.csv", IntentSettings(out=out))
    scored, model = pl.read_csv(tmp_path / "scored.csv", schema_overrides={"Session": pl.String}), outcome.models[name]
    assert scored.columns == ["Session", "prob", "decision"] and scored["Session"].equals(ids)
    assert scored["prob"].to_list() == model.probabilities(table).tolist()
    assert scored["decision"].to_list() == (scored["prob"] >= model.threshold).to_list()


@pytest.mark.parametrize("first_line", [0, 1], ids=["with a header", "without"])
def test_one_row_on_standard_input_needs_no_prefect(out, outcome, drawn, table, first_line):
    row = "\n".join(changed(drawn.drop("Revenue")).splitlines()[first_line:])
    script = "import sys, flows.commands; flows.commands.main(); assert 'prefect' not in sys.modules"
    command = [sys.executable, "-c", script, "intent", "predict", "--out", out]
    scored = pl.read_csv(io.StringIO(subprocess.check_output(command, input=row, text=True)))
    assert scored["prob"].to_list() == outcome.models["xgboost"].probabilities(table.head(1)).tolist()


@pytest.mark.parametrize("name", MODELS)
def test_blanks_and_unseen_categories_still_score(out, drawn, tmp_path, capsys, name):
    (path := tmp_path / "odd.csv").write_text(changed(drawn, Month="Jan", Browser="Lynx", PageValues=None, Revenue="?"))
    predict(path, name, tmp_path / "scored.csv", IntentSettings(out=out))
    assert 0 < pl.read_csv(tmp_path / "scored.csv")["prob"].item() < 1
    assert "Blank cells: 1." in (said := capsys.readouterr().err) and (name != "network" or "1 in Browser" in said)


def test_a_missing_column_is_named(out, drawn, tmp_path):
    drawn.drop("ExitRates").write_csv(tmp_path / "short.csv")
    with pytest.raises(InputError, match="no column 'ExitRates'"):
        predict(tmp_path / "short.csv", "network", None, IntentSettings(out=out))


def test_bad_rows_can_be_set_aside(out, drawn, tmp_path):
    (path := tmp_path / "bad.csv").write_text(changed(drawn, ExitRates="high") + changed(drawn).splitlines()[1])
    predict(path, "network", tmp_path / "scored.csv", IntentSettings(out=out, max_bad_rows=1))
    assert pl.read_csv(tmp_path / "scored.csv")["line"].to_list() == [3]
    assert pl.read_csv(out / "intent-rejects.csv")["line"].to_list() == [2]


@pytest.mark.parametrize("file", ["xgboost/trees.ubj", "network/weights.json", "knn/neighbours.parquet"])
def test_a_damaged_model_is_refused(out, tmp_path, file):
    shutil.copytree(out / "intent", tmp_path / "intent")
    (tmp_path / "intent/models" / file).write_text("{")
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path, file.split("/")[0])


def test_without_a_compiler_the_source_is_left(out, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CC", raising=False)
    export("logistic", tmp_path / "intent", IntentSettings(out=out))
    assert [path.name for path in tmp_path.iterdir()] == ["intent.c"] and "No C compiler" in capsys.readouterr().out


def test_experiments_displace_only_each_other_and_old_runs_go(tmp_path):
    runs, took_over = [], []
    for is_experiment in [True, True, False, *[True] * (KEEP_RUNS + 1)]:
        run = intent_run(is_experiment=is_experiment)
        runs.append(run.save(tmp_path, lambda folder: (folder / "metrics.md").write_text("ours"), {}))
        took_over.append(publish(tmp_path, runs[-1]))
        (runs[0].folder / "notes.txt").write_text("mine")
    assert took_over[:4] == [True, True, True, False] and (tmp_path / "intent").resolve() == runs[2].folder
    assert sorted((tmp_path / "intent-runs").iterdir()) == [run.folder for run in (runs[0], runs[2], *runs[4:])]
    assert [path.name for path in runs[0].folder.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize(("action", "theirs"), [("export", "mine"), ("export", "mine.c"), ("predict", "mine")])
def test_to_replaces_only_what_the_command_writes(command, out, visits_csv, tmp_path, monkeypatch, action, theirs):
    monkeypatch.setattr("flows.intent.use.compiler", lambda: None)
    words = ("intent", action, *[visits_csv] * (action == "predict"), "--out", out, "--to")
    (tmp_path / theirs).write_text("a,b\n1,2\n")
    assert "is not what this command writes" in command(*words, "mine", status=2).err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["a,b\n1,2\n"]
    for _ in range(2):
        command(*words, "ours")
