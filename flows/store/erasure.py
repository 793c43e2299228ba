"""Taking the forgotten customers out of all that is stored. The caller holds the lock."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from features.engine.atomic import atomic_write, remove, remove_unfinished
from features.engine.cache import file_digest
from features.settings import Settings
from features.staging.forgotten import Forgotten
from flows.store.records import ID_PATTERN, FolderRecord
from flows.store.runs import OUTLINE_FILES, Run
from flows.store.scorings import CURRENT, Scoring, live_scoring, publish, require_publishable

# Where a folder's new files wait until its record has their checksums.
WAITING = ".erased"


@dataclass
class Erasure:
    # As they were stored.
    customers: set[str] = field(default_factory=set)
    files: int = 0
    unreadable: list[Path] = field(default_factory=list)


def finish_erasure(settings: Settings) -> Erasure:
    """It goes by the hashes, so it needs no id to go on after a kill."""
    out, forgotten, done = settings.out, Forgotten.read(settings.out), Erasure()
    remove(settings.cache)
    # Copying the output folder may have made files of its links.
    if (live := live_scoring(out)) and live.folder.parent.name == Scoring.PARENT:
        require_publishable(out, [], live.published_files)
        publish(out, live)
    folders = list(_folders(out))
    for folder, kind in folders:
        _move_in(folder, kind)

    users, tables = pl.Series([], dtype=pl.String), defaultdict(list)
    for folder, kind in folders:
        record = kind.find(folder)
        for path in _tables(folder, record):
            if (found := _ids(path)) is not None:
                users = pl.concat([users, found]).unique()
                tables[folder].append(path)
            elif not _is_as_written(path, record) and _may_name(path, forgotten, settings):
                done.unreadable.append(path)
    theirs = forgotten.among(users, settings.events)
    done.customers = set(theirs)
    for folder, kind in folders:
        done.files += _erase(folder, kind, tables[folder], [*theirs, *forgotten.unfinished])
    forgotten.model_copy(update={"unfinished": ()}).write(out)
    return done


def _folders(out: Path) -> Iterator[tuple[Path, type[FolderRecord]]]:
    for kind in (Run, Scoring):
        remove_unfinished(out / kind.PARENT)
        yield from ((folder, kind) for folder in sorted(out.glob(f"{kind.PARENT}/{ID_PATTERN}")))
    copies = (folder for folder in out.glob(f"{CURRENT}*/") if not folder.is_symlink())
    yield from ((folder, Scoring) for folder in copies if Scoring.find(folder))


def _tables(folder: Path, record: FolderRecord | None) -> list[Path]:
    """Those that we wrote, edited or not. Without its record, all count."""
    paths = [folder / name for name in record.files] if record else folder.rglob("*")
    return [path for path in paths if path.suffix in (".csv", ".parquet") and path.is_file()]


def _is_as_written(path: Path, record: FolderRecord | None) -> bool:
    return record is not None and record.is_intact(str(path.relative_to(record.folder)))


def _rows(path: Path) -> pl.LazyFrame:
    if path.suffix == ".parquet":
        return pl.scan_parquet(path, glob=False, hive_partitioning=False)
    return pl.scan_csv(path, glob=False, infer_schema=False)


def _id_column(path: Path) -> pl.Expr:
    return pl.col("customer" if path.name == OUTLINE_FILES["sample"] else "user_id").cast(pl.String)


def _ids(path: Path) -> pl.Series | None:
    """None if it has none, or cannot be read."""
    try:
        return _rows(path).select(_id_column(path)).collect().to_series()
    except (OSError, pl.exceptions.PolarsError):
        return None


def _may_name(path: Path, forgotten: Forgotten, settings: Settings) -> bool:
    """For a file that is not as we wrote it: its column may be renamed, or a spreadsheet has saved it its own way."""
    if path.suffix != ".csv":
        return True
    lines = pl.Series(path.read_text("utf-8", "replace").splitlines(), dtype=pl.String)
    return forgotten.are_named_in(lines, settings.events).any()


def _erase(folder: Path, kind: type[FolderRecord], tables: list[Path], ids: list[str]) -> int:
    """Returns how many files changed. At any moment each is whole, and `_move_in` can make the record fit them."""
    record, checksums, changed = kind.find(folder), dict[str, str](), 0
    for path in tables:
        rows, name = _rows(path), str(path.relative_to(folder))
        is_theirs = _id_column(path).is_in(pl.Series(ids, dtype=pl.String).implode())
        if not rows.select(is_theirs.any()).collect().item():
            continue
        # A file that someone edited still counts as edited.
        is_recorded = _is_as_written(path, record)
        with atomic_write(target := folder / WAITING / name if is_recorded else path) as temporary:
            others = rows.remove(is_theirs)
            (others.sink_parquet if path.suffix == ".parquet" else others.sink_csv)(temporary)
        changed += 1
        checksums |= {name: file_digest(target)} if is_recorded else {}
    if checksums:
        # As plain JSON, so that a record keeps its format.
        content = json.loads((folder / kind.FILE).read_bytes())
        content["files"] |= checksums
        with atomic_write(folder / kind.FILE) as temporary:
            temporary.write_text(json.dumps(content, indent=2) + "\n", "utf-8")
    _move_in(folder, kind)
    return changed


def _move_in(folder: Path, kind: type[FolderRecord]) -> None:
    record = kind.find(folder)
    for name, checksum in record.files.items() if record else ():
        if (path := folder / WAITING / name).is_file() and file_digest(path) == checksum:
            path.replace(folder / name)
    remove(folder / WAITING)
    for parent in (folder, *folder.glob("*/")):
        remove_unfinished(parent)
