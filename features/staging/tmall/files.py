"""Finding T-mall's files in a folder, and telling what each is."""

import re
from pathlib import Path

from features.errors import InputError
from features.reading import open_table, optional
from features.settings import Settings
from features.staging.dataset import InputFile, Role
from features.staging.discovery import finished_files, stem
from features.staging.tmall import formats

_NAMES: dict[Role, str] = {"users": "user_info", "labels": "train", "pairs": "test"}


def find_files(settings: Settings) -> list[InputFile]:
    folder = settings.tmall_folder
    if settings.users or settings.items:
        raise InputError("[users] and [items] belong to a shop's own log. Add [events], or remove them.")
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give --data the folder that holds the T-mall files.")
    inner = [path for path in sorted(folder.iterdir()) if re.match("data_format|user_log", path.name) and path.is_dir()]
    paths = [path for place in (folder, *inner) for path in finished_files(place)]
    packed = [path for path in paths if re.match(r"(train|test).*format.?2", path.name, re.IGNORECASE)]
    rest = [path for path in paths if path not in packed]
    named = {role: [p for p in rest if p.name.lower().startswith(start)] for role, start in _NAMES.items()}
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
        table = open_table(path, optional(*formats.LOG))
    except InputError:
        return False
    headerless = sum(cell.replace(".", "").isdigit() for cell in table.cells.header) >= len(formats.LOG)
    return len(table.columns) >= 4 or headerless


def _only(paths: list[Path], role: Role) -> InputFile:
    official = [path for path in paths if stem(path) == f"{_NAMES[role]}_format1"] or paths
    if len(official) > 1:
        raise InputError(f"{' and '.join(map(str, official))} could each be the {role} file. Keep one of them there.")
    return InputFile(official[0], role)
