import os
import shutil
import subprocess
import zipfile

from tests.conftest import ROOT
from tests.logs import random_tmall, write_tmall


def test_the_wheel_runs_the_main_job_outside_the_checkout(tmp_path, prefect_env):
    def call(*command, **options):
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    uv = os.environ.get("UV") or shutil.which("uv") or ROOT / ".tools/bin/uv"
    call(uv, "build", "--wheel", "--out-dir", tmp_path, cwd=ROOT)
    [wheel] = tmp_path.glob("*.whl")
    # No top-level `sql`, which would collide with jupysql's.
    assert {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist() if "-info" not in name} == {
        "features",
        "flows",
    }
    assert {"features/py.typed", "flows/py.typed"} <= set(zipfile.ZipFile(wheel).namelist())
    call(uv, "export", "--frozen", "--no-dev", "--no-emit-project", "--output-file", tmp_path / "pins.txt", cwd=ROOT)
    call(uv, "venv", "--python", ROOT / ".venv", tmp_path / "venv")
    call(uv, "pip", "install", "--python", tmp_path / "venv", "--constraint", tmp_path / "pins.txt", wheel)

    write_tmall(tmp_path / "data/raw", *random_tmall(0))
    train = (tmp_path / "venv/bin/repeat-buyers", "train", "--sampler", "smote", "--folds", 2)
    assert "is now classic/smote" in call(*train, cwd=tmp_path, env=prefect_env)
    assert len(list(tmp_path.glob("data/processed/runs/*/report.html"))) == 1
