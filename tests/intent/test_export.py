"""The exported program, built by the real compiler with the address and undefined-behaviour sanitizers."""

import random
import subprocess

import numpy as np
import polars as pl
import pytest

from features.reading.words import BLANK, NO, YES
from flows.intent.c_export import c_source, compiler
from flows.intent.layout import MONTH_SPELLINGS
from flows.intent.visits import read_visits
from tests.intent.conftest import changed, compare

STRICT = "-std=c99 -pedantic -Wall -Wextra -Werror -fsanitize=address,undefined -fno-sanitize-recover=all"


@pytest.fixture(scope="module")
def c_compiler():
    return compiler() or pytest.skip("there is no C compiler")


def build(command, model, folder):
    (folder / "intent.c").write_text(c_source(model, is_demo=False))
    subprocess.run([*command, *STRICT.split(), "-o", "intent", "intent.c", "-lm"], cwd=folder, check=True)
    return folder / "intent"


def assert_agrees(program, model, path):
    printed = subprocess.run([program, path], capture_output=True, check=True).stdout.split()
    expected = model.probabilities(read_visits(path, model.preparation.columns).table)
    np.testing.assert_allclose(np.array(printed, float), expected, atol=1e-6)


@pytest.fixture(scope="module")
def program(c_compiler, outcome, tmp_path_factory):
    return build(c_compiler, outcome.models["network"], tmp_path_factory.mktemp("c"))


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "logistic", "prepare": "crossed"},
        {"model": "logistic", "prepare": "selected"},
        {"model": "network", "prepare": "crossed", "without": ("Month", "Weekend", "Informational")},
    ],
)
def test_every_preparation_is_repeated_in_c(c_compiler, drawn, tmp_path, settings):
    browsers = pl.col("Browser").replace_strict({1: 'Édge "*/??/', 2: "Fire fox"}, default="7")
    drawn.with_columns(browsers).write_csv(path := tmp_path / "visits.csv")
    (model,) = compare(read_visits(path).table, **settings).models.values()
    assert_agrees(build(c_compiler, model, tmp_path), model, path)


def test_agreement_on_real_files(program, outcome, real_data):
    names = "bom header_with_units kaggle_nans_trimmed no_label semicolon session_id_column zero_one"
    for name in names.split():
        assert_agrees(program, outcome.models["network"], real_data / f"online-shoppers/as-saved/{name}.csv")


@pytest.mark.parametrize(("separator", "line_end"), [(",", "\r\n"), (";", "\r"), ("\t", "\n")])
def test_csv_as_people_save_it(program, outcome, drawn, tmp_path, separator, line_end):
    spellings = {
        "Month": [*MONTH_SPELLINGS, "JUNE", "Smarch", ""],
        "Weekend": [*YES, *NO, "TRUE ", "1.0", "", *BLANK],
        "PageValues": ["-1", " 12.5", "1E2", "9e11", "NA", "", *BLANK],
        "Browser": ["99", "2.0", "Lynx", ""],
        "VisitorType": ["returning visitor", "Other", ""],
    }
    saved = drawn.head(60).with_columns(
        **{column: pl.Series((cells * 60)[:60]) for column, cells in spellings.items()},
        note=pl.lit(f'one, "two";{line_end}three'),
    )
    saved = saved.select(reversed(saved.columns)).rename(lambda name: name.upper().replace("_", " "))
    path = tmp_path / "saved.csv"
    quoting = "always" if separator == "," else "necessary"
    saved.write_csv(path, include_bom=True, separator=separator, line_terminator=line_end, quote_style=quoting)
    path.write_bytes(path.read_bytes() + line_end.encode())
    assert_agrees(program, outcome.models["network"], path)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,2,3", "3 fields"),
        ("1," * 18 + "1", "19 fields"),
        ("," * 5_000, "more than 2000 fields"),
        ("9" * 1_000_000, "longer than"),
        ('"' + "9" * 65_536 + "\n\n", "never closed"),
        ('"open', "never closed"),
        ('"a"b', "quote"),
        ("1\0", "UTF-8"),
        *[({"PageValues": cell}, "PageValues") for cell in ("2.915.166.667", "1,5", "inf", "0x10", "1e99")],
        ({"Weekend": "maybe"}, "Weekend"),
    ],
    ids=lambda value: str(value)[:20].replace("\0", ""),
)
def test_a_bad_row_is_refused_with_its_line(program, drawn, row, cause):
    bad = row if isinstance(row, str) else changed(drawn, **row).splitlines()[1]
    done = subprocess.run([program], input=f"{changed(drawn)}\n{bad}", capture_output=True, text=True)
    assert (done.returncode, len(done.stdout.split())) == (2, 1)
    assert done.stderr.startswith("Error: line 4: ") and cause in done.stderr


def test_a_missing_column_is_named(program, drawn):
    done = subprocess.run([program], input=changed(drawn.drop("Region")), capture_output=True, text=True)
    assert done.returncode == 2 and "no column 'Region'" in done.stderr


def test_damaged_bytes_never_crash_it(program, drawn):
    chance = random.Random(0)
    for _ in range(100):
        damaged = bytearray(drawn.head(3).write_csv().encode())
        for _ in range(chance.randint(1, 4)):
            damaged[chance.randrange(len(damaged))] = chance.choice(b'",;\r\n\0 _(-e.\xc2\xa0\xff')
        done = subprocess.run([program], input=damaged, capture_output=True)
        assert done.returncode in (0, 2) and b"nan" not in done.stdout, done.stderr
