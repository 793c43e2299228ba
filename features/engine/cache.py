"""Checksums, and folders that are built once and trusted only while their checksums hold."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import xxhash

from features.engine.atomic import atomic_write, remove

MANIFEST = "manifest.json"


def digest(*parts: object) -> str:
    """A cache key for anything that JSON or `str` can spell."""
    return xxhash.xxh3_128_hexdigest(json.dumps(parts, sort_keys=True, default=str).encode())


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


def checksums(folder: Path) -> dict[str, str]:
    """The checksum of each file in a folder. It tells what we wrote there from what was added or changed later."""
    return {str(path.relative_to(folder)): file_digest(path) for path in sorted(folder.rglob("*")) if path.is_file()}


def unchanged(folder: Path, files: dict[str, str]) -> list[Path]:
    """The files of an inventory that are still as they were written."""
    paths = {folder / name: checksum for name, checksum in files.items()}
    return [path for path, checksum in paths.items() if path.is_file() and file_digest(path) == checksum]


def cached(folder: Path, build: Callable[[Path], dict[str, Any]]) -> dict[str, Any]:
    """The facts that `build` returned when it filled `folder`. It runs again if any file there is lost or damaged."""
    if (facts := intact(folder)) is not None:
        return facts
    remove(folder)
    # The checksums catch what a power cut loses, so a cache need not wait for the disk.
    with atomic_write(folder, durable=False) as temporary:
        temporary.mkdir()
        facts = json.loads(json.dumps(build(temporary), default=str))
        (temporary / MANIFEST).write_text(
            json.dumps({"facts": facts, "seal": _seal(temporary, facts)}), encoding="utf-8"
        )
    return facts


def intact(folder: Path) -> dict[str, Any] | None:
    """The facts of a cached folder, or None if it is not exactly as it was written."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        return manifest["facts"] if manifest["seal"] == _seal(folder, manifest["facts"]) else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _seal(folder: Path, facts: object) -> str:
    files = sorted(path for path in folder.rglob("*") if path.is_file() and path != folder / MANIFEST)
    return digest(facts, [(path.relative_to(folder), file_digest(path)) for path in files])
