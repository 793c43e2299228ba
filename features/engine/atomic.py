"""Writing so that a killed run or a full disk leaves each output whole or absent."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

UNFINISHED = ".unfinished-"


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        # Renamed first, so that a kill in mid-delete leaves no half of a folder under its real name.
        shutil.rmtree(path.rename(_unfinished(path)))
    else:
        path.unlink(missing_ok=True)


def remove_unfinished(folder: Path) -> None:
    """Deletes what killed runs left unfinished in `folder`. The caller holds the lock."""
    for leftover in folder.glob(f"{UNFINISHED}*"):
        remove(leftover)


@contextmanager
def atomic_write(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yields a place to write a file or make a folder at. It becomes `path` only if the block succeeds.

    What we write holds customers, so it is closed to all but its owner and group, also while it is written.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    (aside := _unfinished(path)).mkdir(0o770)
    temporary = aside / path.name
    try:
        yield temporary
        for written in () if temporary.is_symlink() else (*temporary.rglob("*"), temporary):
            close_to_others(written)
            if durable:
                _flush(written)
        temporary.replace(path)
        if durable:
            _flush(path.parent)
    finally:
        shutil.rmtree(aside)


def close_to_others(path: Path) -> None:
    # Only its owner may, and some file systems have no modes.
    with suppress(OSError):
        path.chmod(path.stat().st_mode & ~0o007)


def swap_symlink(link: Path, target: Path) -> None:
    """Switches `link` to `target` in one step. The link is relative, so the output folder can be moved."""
    with atomic_write(link) as temporary:
        temporary.symlink_to(os.path.relpath(target, link.parent))


def _unfinished(path: Path) -> Path:
    return path.with_name(f"{UNFINISHED}{uuid.uuid4().hex[:8]}")


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
