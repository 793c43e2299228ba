"""Checksums, and folders that are built once and trusted only while their checksums hold."""

import json
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from itertools import takewhile
from pathlib import Path
from threading import Event
from typing import Any, TypeVar

import xxhash
from pydantic import TypeAdapter

from features.engine.atomic import atomic_write, remove

Notes = TypeVar("Notes")
MANIFEST = "manifest.json"
# Large, since a thread waits for Python's lock after each block.
BLOCK_BYTES = 1 << 24
_ahead: dict[tuple[object, ...], str] = {}


def digest(*parts: object) -> str:
    """A cache key for anything that JSON or `str` can spell."""
    return xxhash.xxh3_128_hexdigest(json.dumps(parts, sort_keys=True, default=str).encode())


def file_digest(path: Path) -> str:
    if known := _ahead.pop(_stamp(path), None):
        return known
    checksum = xxhash.xxh3_128()
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            checksum.update(block)
    return checksum.hexdigest()


@contextmanager
def hashing_ahead(paths: Sequence[Path]) -> Iterator[None]:
    """While the block keeps one core busy, another works through the files that `file_digest` will be asked for."""
    is_over = Event()

    def work() -> None:
        for path in takewhile(lambda _: not is_over.is_set(), paths):
            with suppress(OSError):
                stamp = _stamp(path)
                _ahead[stamp] = file_digest(path)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(work)
        try:
            yield
        finally:
            is_over.set()


def checksums(folder: Path) -> dict[str, str]:
    """The checksum of each file in a folder. It tells what we wrote there from what was added or changed later."""
    return {str(path.relative_to(folder)): file_digest(path) for path in sorted(folder.rglob("*")) if path.is_file()}


def unchanged(folder: Path, files: dict[str, str]) -> list[Path]:
    """The files of an inventory that are still as they were written."""
    paths = {folder / name: checksum for name, checksum in files.items()}
    return [path for path, checksum in paths.items() if path.is_file() and file_digest(path) == checksum]


def cached(folder: Path, build: Callable[[Path], Notes], kind: Any = None) -> Notes:
    """The notes, of type `kind`, that `build` returned when it filled `folder`. It runs again if a file is damaged."""
    with suppress(LookupError):
        return cached_notes(folder, kind)
    remove(folder)
    return rebuild(folder, build, kind)


def cached_notes(folder: Path, kind: Any) -> Any:
    """Raises LookupError if the folder is absent or damaged."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["seal"] == _seal(folder, manifest["notes"]):
            return _adapter(kind).validate_python(manifest["notes"])
    raise LookupError(folder)


def rebuild(folder: Path, build: Callable[[Path], Notes], kind: Any) -> Notes:
    """What `folder` holds stays until `build` has filled another."""
    # The checksums catch what a power cut loses, so a cache need not wait for the disk.
    with atomic_write(folder, durable=False) as temporary:
        temporary.mkdir()
        notes = build(temporary)
        plain = _adapter(kind).dump_python(notes, mode="json")
        (temporary / MANIFEST).write_text(json.dumps({"notes": plain, "seal": _seal(temporary, plain)}), "utf-8")
        remove(folder)
    return notes


_adapter = cache(TypeAdapter)


def _seal(folder: Path, notes: object) -> str:
    return digest(notes, {name: checksum for name, checksum in checksums(folder).items() if name != MANIFEST})


def _stamp(path: Path) -> tuple[object, ...]:
    """Changes with any write, even one that restores the time of modification."""
    status = path.stat()
    return path, status.st_ino, status.st_size, status.st_ctime_ns
