"""Whether a stored run or scoring belongs with today's settings and log.

A model's signature is the meaning of its mapping, its target and weights, its features and the log that it learnt
from. Its click-farming limits and own features belong to it too, but it brings them along: see `Run.as_trained`.
"""

from datetime import date

import polars as pl

from features.catalog import CLASSIC, FEATURES, full_recipe
from features.cohorts.labels import comparable, repeat_purchases
from features.engine.workers import Workers
from features.schema import PAIR
from features.settings import Settings
from features.settings.campaigns import table_of
from features.staging import dataset_of
from features.staging.dataset import Dataset
from features.staging.history import AcceptedLog, rows_of
from features.staging.log import Log
from features.table.build import CONTEXT
from flows.store.models import ModelRecord
from flows.store.runs import JobRecord, Run, find_champion
from flows.store.scorings import Scoring, live_scoring


def why_misfit(champion: Run, settings: Settings, staged: tuple[Log, Workers] | None = None) -> str | None:
    """Why it must not score this input, if so. Before the log is staged, only the settings can tell."""
    then, now = _dataset_then(champion, settings), dataset_of(settings)
    if not champion.has_intact_model():
        return f"The champion's model in {champion.model_folder} is damaged."
    if then.name != now.name:
        return f"The champion was trained on {then.name}."
    model = ModelRecord.read(champion.model_folder)
    wanting = [name for name, campaign in settings.all_campaigns.items() if campaign.needs_forecasts]
    if wanting and not model.forecaster:
        return f"The champion gives only prob, and {table_of(wanting[0])} needs its other forecasts."
    if dropped := [header for name, header in then.settings.attributes.items() if name not in settings.attributes]:
        return f"The champion was trained with the attribute {dropped[0]!r}."
    needed = [name for name in model.ranker.get("features", ()) if name in FEATURES]
    if lost := set(needed) - {*CLASSIC, *CONTEXT, *full_recipe(now.has | now.traits)}:
        return f"The champion read features that the input no longer gives, such as {min(lost)}."
    before, after = _meaning(then), _meaning(now)
    if key := next((key for key in before if before[key] != after[key]), None):
        return f"The champion was trained with {key} = {before[key]}, and this run has {after[key]}."
    if staged and not is_same_shop(champion, settings, *staged):
        return "The champion was trained on another shop's log: their purchases differ."
    renamed = [column for column, headers in then.value_headers.items() if headers != now.value_headers[column]]
    if staged and renamed and (column := _first_with_other_values(champion, renamed, *staged)):
        return f"The champion was trained with another column as the {column.removesuffix('_id')}."
    return None


def is_same_shop(record: JobRecord, settings: Settings, log: Log, workers: Workers) -> bool:
    """Whether most purchases agree where the days overlap."""
    then, now = _dataset_then(record, settings), dataset_of(settings)
    if _has_all_files(record, log) and then.key_headers == now.key_headers:
        return True
    if outline := record.outline():
        if (found := outline.found_in(log, workers)) is not None:
            return not found.is_empty()
    else:
        run = Run.find(settings.out / Run.PARENT / record.run) if isinstance(record, Scoring) else record
        if isinstance(run, Run) and (agree := _labels_agree(run, log, workers)) is not None:
            return agree
    # With no purchases to compare, it is the same shop's if it comes from the same place.
    return then.origin == now.origin


def last_accepted(settings: Settings, log: Log, workers: Workers) -> AcceptedLog | None:
    """The log behind the live list or the champion, whichever is newer, unless it is another shop's from elsewhere."""
    records = [record for record in (live_scoring(settings.out), find_champion(settings.out)) if record]
    for record in sorted(records, key=lambda record: record.id, reverse=True):
        then, now = _dataset_then(record, settings), dataset_of(settings)
        is_same = then.name == now.name and is_same_shop(record, settings, log, workers)
        if is_same or (now.origin and then.origin == now.origin):
            events = sum(one.counts.get("events", one.counts["kept"]) for one in record.inputs if one.role == "events")
            # Other rules may make fewer events of the same rows.
            rows = rows_of(record.inputs) if record.has_older_rules else None
            daily = outline.daily if (outline := record.outline()) else None
            is_read_alike = is_same and then.meaning == now.meaning and then.key_headers == now.key_headers
            return AcceptedLog(record.as_of if daily is None else daily["day"][-1], events, rows, daily, is_read_alike)
    return None


def _dataset_then(record: JobRecord, settings: Settings) -> Dataset:
    sections = {key: getattr(record.settings, key) for key in ("events", "users", "items", "target", "weights")}
    return dataset_of(settings.model_copy(update=sections))


def _meaning(dataset: Dataset) -> dict[str, object]:
    settings = dataset.settings
    return dataset.meaning | {"[target]": settings.target.model_dump(), "[weights]": settings.weights.model_dump()}


def _first_with_other_values(run: Run, columns: list[str], log: Log, workers: Workers) -> str | None:
    """Under another header may stand the same values, or another column altogether."""
    outline = run.outline()
    if not outline or (found := outline.found_in(log, workers)) is None:
        return columns[0]
    return next(
        (name for name in columns if 2 * found[name].eq_missing(found[f"{name}_now"]).sum() <= len(found)), None
    )


def _has_all_files(record: JobRecord, log: Log) -> bool:
    then, now = ({one.fingerprint for one in files if one.role == "events"} for files in (record.inputs, log.sources))
    return then <= now


def _labels_agree(run: Run, log: Log, workers: Workers) -> bool | None:
    """For a run without an outline: whether this log's buyers are its held-out pairs, and returned as they did."""
    cutoff, until = run.cohorts[0].cutoff, run.cohorts[0].label_until
    if not (until and log.labels_from_log and run.is_intact("predictions.parquet")):
        return None
    held_out = comparable(pl.read_parquet(run.folder / "predictions.parquet", glob=False))
    held_out = held_out.group_by(PAIR).agg(pl.max("label"))
    if len(returned := comparable(repeat_purchases(log, cutoff, until, workers))):
        labels = held_out.join(returned, on=PAIR, how="semi")["label"]
        return labels.sum() > 0.9 * len(labels)
    # The log does not reach the labels, as when it was cut off.
    buyers = comparable(repeat_purchases(log, date.min, cutoff, workers))
    return (
        len(held_out.join(buyers, on=PAIR, how="semi")) > min(len(held_out), len(buyers)) / 4 if len(buyers) else None
    )
