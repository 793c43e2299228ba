"""Finding a run's input files, and telling what each is."""

import glob
import re
from collections.abc import Sequence
from pathlib import Path

from features.errors import InputError
from features.reading import Column, open_table
from features.settings import Settings
from features.settings.mapping import Events
from features.staging.layouts import InputFile, Role, event_columns, optional
from features.staging.tmall import formats as tmall

# Hidden files, an open workbook's lock, and downloads or copies still under way.
_UNFINISHED = re.compile(r"^(\.|~\$)|\.(tmp|part|partial|crdownload)$", re.IGNORECASE)
_TABLE = re.compile(r"(\.(csv|tsv|gz|parquet|pq|xlsx))+$", re.IGNORECASE)
# These are taken up in order to be refused: to skip them would lose their rows without a word.
_UNREADABLE = re.compile(r"\.(xls|ods|zip|bz2|xz|zst|7z)$", re.IGNORECASE)
_TMALL_NAMES: dict[Role, str] = {"users": "user_info", "labels": "train", "pairs": "test"}


def has_input(settings: Settings) -> bool:
    """False only when no input is named and data/raw holds nothing."""
    return bool(settings.data or settings.events) or any(
        path.is_file() and not path.name.startswith(".") for path in settings.tmall_folder.rglob("*")
    )


def input_files(settings: Settings) -> list[Path]:
    return [file.path for file in find_inputs(settings)]


def find_inputs(settings: Settings) -> list[InputFile]:
    files = _shop_inputs(settings, settings.events) if settings.events else _tmall_inputs(settings)
    if settings.pairs:
        files = [*(file for file in files if file.role != "pairs"), InputFile(settings.pairs, "pairs")]
    for file in files:
        if not file.path.is_file():
            raise InputError(f"{file.path} does not exist or is not a file. Check the path of the {file.role} file.")
    _refuse_two_forms([file.path for file in files if file.role == "events"])
    return files


def _shop_inputs(settings: Settings, events: Events) -> list[InputFile]:
    if settings.items and not events.item:
        raise InputError("[items] is joined by the item column. Name that column under [events] too.")
    beside = [InputFile(settings.users.path, "users")] if settings.users else []
    beside += [InputFile(settings.items.path, "items")] if settings.items else []
    if events.path.is_file():
        return [InputFile(events.path, "events"), *beside]
    found = files_at(events.path, event_columns(events))
    others = [*(file.path for file in beside), settings.pairs, settings.campaign.do_not_contact]
    # A wide glob may reach the output folder. Its published files are links into scorings/.
    ours = [settings.cache, *(settings.out / name for name in ("runs", "scorings", "intent-runs", "demo"))]
    taken = [path.resolve() for path in (*others, *ours) if path]
    logs = [path for path in found if not any(map(path.resolve().is_relative_to, taken))]
    if not logs:
        raise InputError(f"No file of events is at {events.path}. Check `path` under [events].")
    return [*(InputFile(path, "events") for path in logs), *beside]


def files_at(place: Path, columns: Sequence[Column]) -> list[Path]:
    """The file itself, a glob's matches, or a folder's tables: those named as one, or with the `columns`."""
    if place.is_file():
        return [place]
    if place.is_dir():
        return [path for path in _listed(place) if _is_table(path, columns)]
    # The folders that exist are literal, even with brackets in their names; the rest is the pattern.
    root = next(parent for parent in place.parents if parent.is_dir())
    names = glob.glob(str(place.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
    return [root / name for name in sorted(names) if _is_finished(root / name)]


def _is_table(path: Path, columns: Sequence[Column]) -> bool:
    if _TABLE.search(path.name) or _UNREADABLE.search(path.name):
        return True
    try:
        open_table(path, columns)
    except InputError:
        return False
    return True


def _tmall_inputs(settings: Settings) -> list[InputFile]:
    folder = settings.tmall_folder
    if settings.users or settings.items:
        raise InputError("[users] and [items] belong to a shop's own log. Add [events], or remove them.")
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give --data the folder that holds the T-mall files.")
    inner = [path for path in sorted(folder.iterdir()) if re.match("data_format|user_log", path.name) and path.is_dir()]
    paths = [path for place in (folder, *inner) for path in _listed(place)]
    packed = [path for path in paths if re.match(r"(train|test).*format.?2", path.name, re.IGNORECASE)]
    rest = [path for path in paths if path not in packed]
    named = {role: [p for p in rest if p.name.lower().startswith(start)] for role, start in _TMALL_NAMES.items()}
    logs = [path for path in rest if not any(path in found for found in named.values()) and _is_log(path)]
    # The full download holds the same events in both formats, and format 1 is quicker to read.
    if packed and not (logs and named["users"]):
        return [
            *(InputFile(path, "events", packed=True) for path in packed),
            *(InputFile(path, "events") for path in logs),
        ]
    if not logs:
        raise InputError(
            f"{folder} holds no user_log_format1.csv and no train_format2.csv. "
            "Put the T-mall files there, or map a shop's own log with --config."
        )
    if not named["users"]:
        raise InputError(f"{folder} holds no user_info_format1.csv. Put it beside the log.")
    return [
        *(InputFile(path, "events") for path in logs),
        *(_only(found, role) for role, found in named.items() if found),
    ]


def _is_log(path: Path) -> bool:
    """By its name, or else by its first line, so that a delivery under another name is not passed over."""
    if path.name.lower().startswith("user_log"):
        return True
    try:
        table = open_table(path, optional(*tmall.LOG))
    except InputError:
        return False
    headerless = sum(cell.replace(".", "").isdigit() for cell in table.cells.header) >= len(tmall.LOG)
    return len(table.columns) >= 4 or headerless


def _only(paths: list[Path], role: Role) -> InputFile:
    official = [path for path in paths if _stem(path) == f"{_TMALL_NAMES[role]}_format1"] or paths
    if len(official) > 1:
        raise InputError(f"{' and '.join(map(str, official))} could each be the {role} file. Keep one of them there.")
    return InputFile(official[0], role)


def _refuse_two_forms(paths: list[Path]) -> None:
    seen: dict[Path, Path] = {}
    for path in paths:
        if (first := seen.setdefault(path.parent / _stem(path), path)) != path:
            raise InputError(f"{first} and {path} look like one log in two forms, which would count twice. Keep one.")


def _stem(path: Path) -> str:
    return _TABLE.sub("", path.name).lower()


def _listed(folder: Path) -> list[Path]:
    return sorted(filter(_is_finished, folder.iterdir()))


def _is_finished(path: Path) -> bool:
    return path.is_file() and not _UNFINISHED.search(path.name)
