"""Which files in a folder, or behind a glob, are finished tables."""

import glob
import re
from collections.abc import Sequence
from pathlib import Path

from features.errors import InputError
from features.reading import Column, open_table

# Hidden files, an open workbook's lock, and downloads or copies still under way.
_UNFINISHED = re.compile(r"^(\.|~\$)|\.(tmp|part|partial|crdownload)$", re.IGNORECASE)
_TABLE = re.compile(r"(\.(csv|tsv|gz|parquet|pq|xlsx))+$", re.IGNORECASE)
# These are taken up in order to be refused: to skip them would lose their rows without a word.
_UNREADABLE = re.compile(r"\.(xls|ods|zip|bz2|xz|zst|7z)$", re.IGNORECASE)


def files_at(place: Path, columns: Sequence[Column]) -> list[Path]:
    """The file itself, a glob's matches, or a folder's tables: those named as one, or with the `columns`."""
    if place.is_file():
        return [place]
    if place.is_dir():
        return [path for path in finished_files(place) if _is_table(path, columns)]
    # The folders that exist are literal, even with brackets in their names; the rest is the pattern.
    root = next(parent for parent in place.parents if parent.is_dir())
    names = glob.glob(str(place.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
    return [root / name for name in sorted(names) if _is_finished(root / name)]


def finished_files(folder: Path) -> list[Path]:
    return sorted(filter(_is_finished, folder.iterdir()))


def stem(path: Path) -> str:
    return _TABLE.sub("", path.name).lower()


def refuse_two_forms(paths: list[Path]) -> None:
    seen: dict[Path, Path] = {}
    for path in paths:
        if (first := seen.setdefault(path.parent / stem(path), path)) != path:
            raise InputError(f"{first} and {path} look like one log in two forms, which would count twice. Keep one.")


def _is_table(path: Path, columns: Sequence[Column]) -> bool:
    if _TABLE.search(path.name) or _UNREADABLE.search(path.name):
        return True
    try:
        open_table(path, columns)
    except InputError:
        return False
    return True


def _is_finished(path: Path) -> bool:
    return path.is_file() and not _UNFINISHED.search(path.name)
