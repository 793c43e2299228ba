import duckdb
import pytest
from polars.testing import assert_frame_equal

from features.catalog import FEATURES
from features.settings import load_settings
from features.table.script import sql_script

LATENT = [name for name, feature in FEATURES.items() if feature.family == "latent factors"]


def run(script):
    with duckdb.connect() as db:
        return db.execute(script).sql("from feature_table").pl()


@pytest.mark.parametrize("log", ["tmall", "marketplace"])
@pytest.mark.usefixtures("one_training_cutoff")
def test_the_script_runs_in_duckdb_and_gives_the_builds_table(request, log):
    built = request.getfixturevalue(log)
    script = sql_script(load_settings(**built.flags))
    table = run(script)
    assert_frame_equal(table.drop(LATENT), built.table.drop(LATENT), check_row_order=False)
    assert table.select(LATENT).unique().rows() == [(None, 0, None, 0)]

    assert all(statement.startswith("-- ") for statement in script.split(";\n\n"))
    assert all(
        line == line.rstrip() and (len(line) <= 120 or "--" in line or ".parquet" in line)
        for line in script.splitlines()
    )
    assert "\n\n\n" not in script


def test_the_command_shows_the_values_and_writes_no_table(command, tmall, tmp_path):
    (tmp_path / "settings.toml").write_text("[weights]\nclicks = 0.75")
    flags = ("--data", tmall.flags["data"], "--config", "settings.toml", "--recipe", "classic")
    script = command("build", *flags, "--show-sql", "--to", "table.csv").out
    assert "set variable cutoffs = [date '2014-11-11'];" in script
    assert "set variable weight_clicks = 0.75::double;" in script
    assert len(run(script)) == len(tmall.pairs)
    assert not [*tmp_path.glob("data/processed/cache/features/*"), *tmp_path.glob("*.csv")]


def test_build_needs_one_of_its_two_flags(command):
    said = command("build", status=2)
    assert "--to" in said.err and "--show-sql" in said.err
