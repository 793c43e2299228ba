"""The feature table alone, for `features build` and for notebooks."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from features.cohorts import Cohort, scoring_cohort, training_cohorts
from features.engine.atomic import atomic_write
from features.engine.lock import locked
from features.engine.overwriting import require_replaceable
from features.engine.spreadsheet import write_csv
from features.engine.workers import Workers
from features.errors import InputError
from features.reading.opening import open_cells
from features.schema import PAIR
from features.settings import Recipe, Settings
from features.staging import all_inputs, dataset_of, inspect, stage
from features.staging.checks import check_log, require_passed
from features.staging.log import Log
from features.table.build import build_table, check_own
from features.table.selection import within_limit
from features.table.snapshots import refuse_leaks


@contextmanager
def staged_cohorts(settings: Settings) -> Iterator[tuple[Log, list[Cohort], Recipe, Workers]]:
    """What a build starts from. The output folder is locked until the block ends."""
    inspect(settings)
    check_own(settings)
    with locked(settings.out):
        workers = Workers(settings.cache, settings.threads, settings.memory)
        log = stage(settings, workers)
        require_passed(check_log(settings, log, workers.budget()))
        has_labels = log.labels_from_log or log.labelled
        cohorts = training_cohorts(settings, log, workers, of_everyone=True) if has_labels else []
        if log.labels_from_log or not cohorts:
            cohorts.append(scoring_cohort(settings, log, workers, of_everyone=True))
        yield log, cohorts, settings.recipe[-1] if settings.recipe else "full", workers


@contextmanager
def feature_rows(settings: Settings) -> Iterator[tuple[pl.LazyFrame, tuple[str, ...]]]:
    """The rows to learn from and to score, and the recipe's features. They can be read until the block ends."""
    with staged_cohorts(settings) as start:
        table = build_table(settings, *start)
        refuse_leaks(table.scan(), settings)
        yield within_limit(table.scan_in_order(), settings.limit), table.features


def export(settings: Settings, path: Path) -> tuple[int, int]:
    """Writes Parquet or CSV, by the name's ending. Returns the numbers of rows and features."""
    if path.suffix not in (".parquet", ".csv") or path.is_dir():
        raise InputError(f"--to {path} must name a file that ends in .parquet or .csv.")
    require_replaceable(path, all_inputs(settings), _is_feature_table)
    with feature_rows(settings) as (rows, features), atomic_write(path, durable=False) as temporary:
        # Labels from a file have one cutoff, and the classic table then keeps to the study's columns.
        cutoff = [] if settings.recipe == ("classic",) and not dataset_of(settings).labels_from_log else ["cutoff"]
        rows = rows.select("user_id", "merchant_id", *cutoff, "label", "is_outlier", *features)
        if path.suffix == ".csv":
            write_csv(rows, temporary)
        else:
            rows.sink_parquet(temporary, compression="lz4", statistics=False)
        return rows.select(pl.len()).collect().item(), len(features)


def _is_feature_table(path: Path) -> bool:
    header = open_cells(path, []).header
    return list(header[:2]) == list(PAIR) and "is_outlier" in header
