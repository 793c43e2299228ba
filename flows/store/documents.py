"""Stored documents: JSON that carries a format version. Models are data, never pickles."""

import json
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import distributions
from pathlib import Path
from typing import Any, TypeVar

from features.engine.atomic import write_json
from features.errors import InputError

T = TypeVar("T")
FORMAT_VERSION = 1
LIBRARIES = {
    "repeat-buyers",
    "duckdb",
    "polars",
    "numpy",
    "scikit-learn",
    "imbalanced-learn",
    "prefect",
    "xgboost",
    "xgboost-cpu",
}


def library_versions() -> dict[str, str]:
    """Of those that shape a run's results. XGBoost goes by either name."""
    return {found.name: found.version for name in sorted(LIBRARIES) for found in distributions(name=name)}


def write_document(path: Path, content: dict[str, Any]) -> None:
    write_json(path, {"format_version": FORMAT_VERSION} | content)


def readable(read: Callable[[Path], T], folders: Iterable[Path]) -> list[T]:
    """Passes over what cannot be read, so that one damaged old record stops no later run."""
    found = []
    for folder in folders:
        with suppress(InputError):
            found.append(read(folder))
    return found


def read_document(path: Path, remedy: str) -> dict[str, Any]:
    """The content without its version. `remedy` is the command that writes a new one."""
    try:
        content = json.loads(path.read_bytes())
        found = content.pop("format_version", None)
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Run `{remedy}` first.") from None
    except (ValueError, TypeError, AttributeError):
        raise InputError(f"{path} is damaged. Restore it, or run `{remedy}` again.") from None
    if found != FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {found}, and this release reads version {FORMAT_VERSION}. "
            f"Upgrade repeat-buyers, or run `{remedy}` again."
        )
    return content


# Matches `new_id`, and not a copy that someone made beside it.
ID_PATTERN = "[0-9]*Z-" + "[0-9a-f]" * 6


def new_id() -> str:
    """A name that sorts by time, such as 20140511T020000.123Z-9f3a1c."""
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}"[:-3] + f"Z-{uuid.uuid4().hex[:6]}"
