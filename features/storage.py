"""Writing so that a killed run or a full disk leaves each output whole or absent."""

import hashlib
import json
import os
import shutil
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import xxhash
from filelock import FileLock, Timeout

from features.errors import RunError

UNFINISHED = ".unfinished-"
MANIFEST = "manifest.json"
HOLDER = ".lock-holder"
# Matches `new_id`, and not a copy that someone made beside it.
ID_PATTERN = "[0-9]*Z-" + "[0-9a-f]" * 6


def new_id() -> str:
    """A name that sorts by time, such as 20140511T020000.123Z-9f3a1c."""
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}"[:-3] + f"Z-{uuid.uuid4().hex[:6]}"


def digest(*parts: object) -> str:
    """A cache key for anything that JSON or `str` can spell."""
    return xxhash.xxh3_128_hexdigest(json.dumps(parts, sort_keys=True, default=str).encode())


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


def inventory(folder: Path) -> dict[str, str]:
    """The checksum of each file in a folder. It tells what we wrote there from what was added or changed later."""
    return {str(path.relative_to(folder)): file_digest(path) for path in sorted(folder.rglob("*")) if path.is_file()}


def unchanged(folder: Path, files: dict[str, str]) -> list[Path]:
    """The files of an inventory that are still as they were written."""
    paths = {folder / name: checksum for name, checksum in files.items()}
    return [path for path, checksum in paths.items() if path.is_file() and file_digest(path) == checksum]


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        # Renamed first, so that a kill in mid-delete leaves no half of a folder under its real name.
        shutil.rmtree(path.rename(_unfinished(path)))
    else:
        path.unlink(missing_ok=True)


def sweep(folder: Path) -> None:
    """Deletes what killed runs left unfinished in `folder`. The caller holds the lock."""
    for leftover in folder.glob(f"{UNFINISHED}*"):
        remove(leftover)


@contextmanager
def whole(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yields a spare name to write a file or make a folder at. It becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    spare = _unfinished(path)
    try:
        yield spare
        if durable and not spare.is_symlink():
            for written in (*spare.rglob("*"), spare):
                _flush(written)
        spare.replace(path)
        if durable:
            _flush(path.parent)
    finally:
        remove(spare)


def write_json(path: Path, content: object) -> None:
    with whole(path) as spare:
        spare.write_text(json.dumps(content, indent=2, default=str) + "\n", encoding="utf-8")


def point(link: Path, target: Path) -> None:
    """Switches `link` to `target` in one step. The link is relative, so the output folder can be moved."""
    with whole(link) as spare:
        spare.symlink_to(os.path.relpath(target, link.parent))


def cached(folder: Path, build: Callable[[Path], dict[str, Any]]) -> dict[str, Any]:
    """The facts that `build` returned when it filled `folder`. It runs again if any file there is lost or damaged."""
    if (facts := intact(folder)) is not None:
        return facts
    remove(folder)
    # The checksums catch what a power cut loses, so a cache need not wait for the disk.
    with whole(folder, durable=False) as spare:
        spare.mkdir()
        facts = json.loads(json.dumps(build(spare), default=str))
        (spare / MANIFEST).write_text(json.dumps({"facts": facts, "seal": _seal(spare, facts)}), encoding="utf-8")
    return facts


def intact(folder: Path) -> dict[str, Any] | None:
    """The facts of a cached folder, or None if it is not exactly as it was written."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        return manifest["facts"] if manifest["seal"] == _seal(folder, manifest["facts"]) else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


@contextmanager
def locked(out: Path) -> Iterator[None]:
    """Keeps other runs out of an output folder. The system frees the lock when its holder dies."""
    out.mkdir(parents=True, exist_ok=True)
    lock, holder = FileLock(out / ".lock"), out / HOLDER
    try:
        lock.acquire(timeout=0)
    except Timeout:
        who = holder.read_text(encoding="utf-8") if holder.exists() else "another run"
        raise RunError(f"{out} is in use by {who}. Wait for it to end, or choose another --out.") from None
    try:
        command = " ".join(Path(sys.argv[0]).with_suffix("").parts[-2:]).removesuffix(" __main__")
        since = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC"
        # On a full disk the run must still get as far as deleting its leftovers.
        with suppress(OSError):
            holder.write_text(f"process {os.getpid()} ({command}) on {os.uname().nodename}, since {since}", "utf-8")
        sweep(out)
        yield
    finally:
        holder.unlink(missing_ok=True)
        lock.release()


def _seal(folder: Path, facts: object) -> str:
    files = sorted(path for path in folder.rglob("*") if path.is_file() and path != folder / MANIFEST)
    return digest(facts, [(path.relative_to(folder), file_digest(path)) for path in files])


def _unfinished(path: Path) -> Path:
    return path.with_name(f"{UNFINISHED}{uuid.uuid4().hex[:8]}{path.suffix}")


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
