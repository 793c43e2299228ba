"""Which files a command may replace."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from features.errors import InputError


def require_replaceable(path: Path, inputs: Iterable[Path], is_ours: Callable[[Path], bool]) -> None:
    """Refuses an input, and any other file unless `is_ours` finds it to be what this command writes."""
    is_input = path.exists() and any(one.exists() and path.samefile(one) for one in inputs)
    if is_input or path.resolve().is_relative_to(Path("data/raw").resolve()):
        raise InputError(f"{path} is among the input, which is only ever read. Choose another place for the output.")
    # A file that cannot even be read is not ours.
    with suppress(InputError):
        if not path.exists() or (path.is_file() and (not path.stat().st_size or is_ours(path))):
            return
    raise foreign_file(path)


def foreign_file(path: Path) -> InputError:
    return InputError(f"{path} exists, and is not what this command writes. Move it away, or put the output elsewhere.")
