"""Whether a stored run or scoring belongs with today's settings and log.

A model's signature is the meaning of its mapping, its target and weights, its features and the log that it learnt
from. Its click-farming limits belong to it too, but it brings them along: see `Run.with_its_limits`.
"""

from pathlib import Path

import polars as pl

from features.catalog import CLASSIC, full_recipe
from features.cohorts.labels import comparable, repeat_purchases
from features.engine.workers import Workers
from features.schema import PAIR
from features.settings import Settings
from features.staging import dataset_of
from features.staging.checks import AcceptedLog
from features.staging.dataset import Dataset
from features.staging.log import Log
from features.table.build import CONTEXT
from flows.store.models import ModelRecord
from flows.store.runs import JobRecord, RecordedSettings, Run, find_champion
from flows.store.scorings import Scoring, live_scoring

ANOTHER_LOG = "The champion was trained on another shop's log: their purchases differ."


def why_misfit(champion: Run, settings: Settings, staged: tuple[Log, Workers] | None = None) -> str | None:
    """Why it must not score this input, if so. Before the log is staged, only the settings can tell."""
    then, now = _dataset_then(champion, settings), dataset_of(settings)
    if not champion.has_intact_model():
        return f"The champion's model in {champion.model_folder} is damaged."
    needed = ModelRecord.read(champion.model_folder).ranker.get("features", ())
    if type(then) is type(now) and (lost := set(needed) - {*CLASSIC, *CONTEXT, *full_recipe(now.has)}):
        return f"The champion read features that the input no longer gives, such as {min(lost)}."
    before, after = (
        dataset.meaning | {f"[{key}]": getattr(source, key).model_dump() for key in ("target", "weights")}
        for dataset, source in ((then, champion.settings), (now, settings))
    )
    if key := next((key for key in before if before[key] != after.get(key)), None):
        return f"The champion was trained with {key} = {before[key]}, and this run has {after[key]}."
    if not staged:
        return None

    moved = [column for column, source in then.headers.items() if source != now.headers[column] and column != "key"]
    is_same, found = _compare(champion, settings, *staged)
    if not is_same:
        return ANOTHER_LOG
    for column in moved:
        # Under another header may stand the same values, or another column altogether.
        if found is None or 2 * found[column].eq_missing(found[f"{column}_now"]).sum() <= len(found):
            return f"The champion was trained with another column as the {column.removesuffix('_id')}."
    return None


def is_same_shop(record: JobRecord, settings: Settings, log: Log, workers: Workers) -> bool:
    return _compare(record, settings, log, workers)[0]


def last_accepted(settings: Settings, log: Log, workers: Workers) -> AcceptedLog | None:
    """The log behind the live list or the champion, whichever is newer, if it is this shop's and was read alike."""
    records = [record for record in (live_scoring(settings.out), find_champion(settings.out)) if record]
    for record in sorted(records, key=lambda record: record.id, reverse=True):
        is_read_alike = _dataset_then(record, settings).meaning == dataset_of(settings).meaning
        if is_read_alike and is_same_shop(record, settings, log, workers):
            events = sum(one.counts.get("events", one.counts["kept"]) for one in record.inputs if one.role == "events")
            if outline := record.outline():
                return AcceptedLog(outline.daily["day"][-1], events, outline.daily)
            return AcceptedLog(record.as_of, events, None)
    return None


def _dataset_then(record: JobRecord, settings: Settings) -> Dataset:
    sections = {key: getattr(record.settings, key) for key in ("events", "users", "items")}
    return dataset_of(settings.model_copy(update=sections))


def _has_all_files(record: JobRecord, log: Log) -> bool:
    then, now = ({one.fingerprint for one in files if one.role == "events"} for files in (record.inputs, log.sources))
    return then <= now


def _compare(record: JobRecord, settings: Settings, log: Log, workers: Workers) -> tuple[bool, pl.DataFrame | None]:
    """Whether most purchases agree where the days overlap, and the sampled ones that do."""
    if _has_all_files(record, log) and _dataset_then(record, settings).headers == dataset_of(settings).headers:
        return True, None
    if outline := record.outline():
        if (found := outline.found_in(log, workers)) is not None:
            return not found.is_empty(), found
    else:
        run = Run.find(settings.out / Run.PARENT / record.run) if isinstance(record, Scoring) else record
        if isinstance(run, Run) and (agree := _labels_agree(run, log, workers)) is not None:
            return agree, None
    # With no purchases to compare, it is the same shop's if it comes from the same files or place.
    return _has_all_files(record, log) or _place(record.settings) == _place(settings), None


def _labels_agree(run: Run, log: Log, workers: Workers) -> bool | None:
    """For a run without an outline: whether those of its held-out pairs that this log shows to return did so."""
    cutoff, until = run.cohorts[0].cutoff, run.cohorts[0].label_until
    if not (until and log.labels_from_log and run.is_intact("predictions.parquet")):
        return None
    if (bought := comparable(repeat_purchases(log, cutoff, until, workers))).is_empty():
        return None
    held_out = comparable(pl.read_parquet(run.folder / "predictions.parquet", glob=False))
    labels = held_out.group_by(PAIR).agg(pl.max("label")).join(bought, on=PAIR, how="semi")["label"]
    return labels.sum() > 0.9 * len(labels)


def _place(settings: RecordedSettings | Settings) -> Path | None:
    """None for T-mall, whose files are all of one marketplace."""
    return settings.events.path if settings.events else None
