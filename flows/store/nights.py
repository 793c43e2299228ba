"""What a night leaves in its scoring's folder. Each carries the whole history forward, so old ones can be pruned."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

import flows
from features.engine.cache import digest, file_digest, unchanged
from features.engine.database import code_version
from features.engine.spreadsheet import write_csv
from features.settings import Settings
from features.staging.log import Log
from flows.store.documents import read_document, write_document
from flows.store.runs import readable_champion
from flows.store.scorings import PUBLISHED, Scoring, list_scorings, live_scoring

NOTES = "night.json"
DRIFT = pl.Schema({"as_of": pl.Date(), "run": pl.String(), "feature": pl.String(), "psi": pl.Float64()})
OUTCOMES = pl.Schema(
    {"as_of": pl.Date()}
    | dict.fromkeys(("pairs", "positives"), pl.Int64())
    | dict.fromkeys(("auc", "auc_low", "auc_high", "lift_top10"), pl.Float64())
    | dict.fromkeys(("target_users", "control_users"), pl.Int64())
    | dict.fromkeys(("target_rate", "control_rate"), pl.Float64())
    | dict.fromkeys(("effect", "effect_low", "effect_high", "smallest_effect"), pl.Float64())
)


@dataclass(frozen=True)
class Night:
    # The content of night.json: the decision, the checks, the champion's `run` and its drift `baseline`.
    notes: dict[str, Any]
    drift: pl.DataFrame
    outcomes: pl.DataFrame

    def save(self, folder: Path) -> None:
        write_document(folder / NOTES, self.notes)
        for name, table in (("drift", self.drift), ("outcomes", self.outcomes)):
            write_csv(table, folder / f"{name}.csv")
            table.write_parquet(folder / f"{name}.parquet")


def last_night(out: Path) -> Night:
    """The latest whose history is undamaged, or an empty one. `flows.score` may have run since."""
    for scoring in reversed(list_scorings(out)):
        if is_intact(scoring, NOTES, "drift.parquet", "outcomes.parquet"):
            return Night(_notes(scoring), scoring.table("drift"), scoring.table("outcomes"))
    return Night({}, DRIFT.to_frame(), OUTCOMES.to_frame())


def awaiting_outcome(out: Path, outcomes: pl.DataFrame) -> list[Scoring]:
    """Each day's last scoring, where that day has no realised result yet."""
    # A scoring of the whole cohort counts before one of a few --pairs.
    scorings = sorted(list_scorings(out), key=lambda scoring: not scoring.record["settings"]["pairs"])
    by_day, known = {scoring.as_of: scoring for scoring in scorings}, set(outcomes["as_of"])
    return [scoring for day, scoring in by_day.items() if scoring.record["horizon_days"] and day not in known]


def up_to_date(settings: Settings, log: Log) -> Scoring | None:
    """The live scoring, if it is undamaged and tonight would only repeat it."""
    out, live, champion = settings.out, live_scoring(settings.out), readable_champion(settings.out)
    if not live or not champion or not is_intact(live, NOTES, *live.record.get("files", ())):
        return None
    published = (name for name in PUBLISHED if name in live.record["files"])
    is_linked = all((out / name).resolve() == live.folder / name for name in published)
    is_same = _notes(live)["fingerprint"] == fingerprint(settings, log) and live.record["run"] == champion.id
    return live if is_linked and is_same else None


def fingerprint(settings: Settings, log: Log) -> str:
    """Of all that the lists depend on, but for the champion."""
    barred = settings.campaign.do_not_contact
    return digest(
        log.fingerprint,
        settings.model_dump(mode="json", exclude={"memory", "threads", "scheduler"}),
        barred and barred.is_file() and file_digest(barred),
        code_version(),
        [file_digest(path) for path in sorted(Path(flows.__file__).parent.rglob("*.py"))],
    )


def is_intact(scoring: Scoring, *names: str) -> bool:
    written = scoring.record.get("files", {})
    return len(unchanged(scoring.folder, {name: written.get(name) for name in names})) == len(set(names))


def _notes(scoring: Scoring) -> dict[str, Any]:
    return read_document(scoring.folder / NOTES, "python -m flows.nightly")
