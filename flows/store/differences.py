"""The training runs of a folder side by side, and what each changed."""

from pathlib import Path
from typing import Any

import polars as pl

from features.errors import InputError
from flows.store.models import TRAIN
from flows.store.runs import Auc, Run, find_champion

# They shape no model.
IGNORED = {
    "config",
    "out",
    "threads",
    "memory",
    "scheduler",
    "promote",
    "accept_log",
    "campaign",
    "campaigns",
    "nightly",
    "publish",
}


def all_runs(out: Path) -> list[Run]:
    if not (runs := Run.all_in(out)):
        raise InputError(f"There are no runs in {out}. Check --out, or run `{TRAIN}` first.")
    return runs


def find_run(out: Path, name: str | Path) -> Run:
    """By its folder, its id or the end of that."""
    if (Path(name) / Run.FILE).is_file():
        return Run.read(Path(name))
    matching = [run for run in all_runs(out) if Path(name).name and run.id.endswith(Path(name).name)]
    if len(matching) != 1:
        raise InputError(f"{len(matching)} runs in {out} match {str(name)!r}. Give the id of one, as `runs` lists it.")
    return matching[0]


def runs_table(out: Path) -> pl.DataFrame:
    runs, champion = all_runs(out), find_champion(out)
    return pl.DataFrame(
        {"run": run.id, "as_of": run.as_of, "candidate": str(run.chosen)}
        | run.held_out.model_dump(include=set(Auc.model_fields))
        | {"champion": "yes" if run == champion else "", "changed": "; ".join(differences(before, run))}
        for before, run in zip([runs[0], *runs], runs, strict=False)
    )


def differences(a: Run, b: Run) -> list[str]:
    """From one to the other, such as "seed: 0 to 1"."""
    then, now = (_flat(run.settings.model_dump(mode="json", exclude=IGNORED)) for run in (a, b))
    changes = []
    for key in (key for key in then | now if then.get(key) != now.get(key)):
        if key.startswith("features."):
            changes.append(f"{key} {'added' if key not in then else 'removed' if key not in now else 'edited'}")
        else:
            changes.append(f"{key}: {then.get(key, 'unset')} to {now.get(key, 'unset')}")
    files = [{one.fingerprint for one in run.inputs} for run in (a, b)]
    return changes + ["input"] * (files[0] != files[1]) + ["library versions"] * (a.versions != b.versions)


def _flat(settings: dict[str, Any], prefix: str = "") -> dict[str, str]:
    """Without what is unset, so that a setting which a release did not have is no difference."""
    flat: dict[str, str] = {}
    for key, value in settings.items():
        if isinstance(value, dict) and prefix != "features.":
            flat |= _flat(value, f"{prefix}{key}.")
        elif value not in (None, []):
            flat[prefix + key] = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    return flat
