"""What each family of features adds to the time of a build."""

import shutil
import time
from pathlib import Path

from features.cohorts import training_cohorts
from features.demo import write_demo
from features.engine.workers import Workers
from features.settings import load_settings
from features.staging import stage
from features.table.build import build_table

SCALE = 0.05


def family_costs(work: Path, members: dict[str, list[str]]) -> dict[str, float]:
    """The CPU time that each adds alone, with its inputs, as a share of the whole. Families share work."""
    write_demo(work / "generated", SCALE)
    settings = load_settings(data=work / "generated", out=work / "costs")
    workers = Workers(settings.cache)
    log = stage(settings, workers)
    cohorts = training_cohorts(settings, log, workers)

    def seconds(names: list[str]) -> float:
        for kind in ("features", "rollups"):
            shutil.rmtree(settings.cache / kind, ignore_errors=True)
        started = time.process_time()
        build_table(settings, log, cohorts, tuple(names), workers)
        return time.process_time() - started

    def best(names: list[str]) -> float:
        return min(seconds(names) for _ in range(2))

    base, whole = best([]), best([name for names in members.values() for name in names])
    return {family: (best(names) - base) / whole for family, names in members.items()}
