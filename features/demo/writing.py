"""Writes the demo's files, a chunk of users at a time, and never over anyone else's."""

import math
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from features.demo.market import draw_market
from features.demo.shoppers import draw_shoppers
from features.errors import InputError

# Just enough positives for one hold-out, which trains five times faster than folds.
DEMO_SCALE = 0.04
DEMO_MARKER = "GENERATED.txt"

FILE_NAMES = ("user_log_format1.csv", "user_info_format1.csv", "train_format1.csv", "test_format1.csv")
NOTICE = "This data is generated. It has the shape of the T-mall files, but describes no real person or shop."
REAL_USERS = 424_170
FEWEST_USERS = 10
USERS_PER_CHUNK = 8_000  # about a million log rows


def write_demo(folder: Path, scale: float = DEMO_SCALE, seed: int = 0) -> None:
    """Write the four format-1 files and a marker. Scale 1 is the real size; the same seed gives the same bytes."""
    if not (math.isfinite(scale) and scale > 0):
        raise InputError(f"The scale must be a number above 0, not {scale}. Try {DEMO_SCALE}, or 1 for the real size.")
    if seed < 0:
        raise InputError(f"The seed must not be negative, but is {seed}. Use 0 or more.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _refuse_foreign_files(folder)
        # Drafted aside, so that an interrupted run leaves no short log that looks whole.
        with TemporaryDirectory(dir=folder, prefix=".demo-") as name:
            drafts = Path(name)
            _write_tables(drafts, scale, seed)
            _refuse_foreign_files(folder)  # again: a large demo takes minutes
            _publish(drafts, folder, f"scale {scale:g}, seed {seed}")
    except OSError as error:
        raise InputError(f"Cannot write the demo to {folder}: {error}. Choose a writable folder with room.") from error


def _write_tables(folder: Path, scale: float, seed: int) -> None:
    rng = np.random.default_rng(seed)
    market = draw_market(rng, scale)
    user_ids = rng.permutation(max(FEWEST_USERS, round(REAL_USERS * scale))) + 1
    with ExitStack() as stack:
        files = [stack.enter_context((folder / name).open("wb")) for name in FILE_NAMES]
        for start in range(0, len(user_ids), USERS_PER_CHUNK):
            tables = draw_shoppers(rng, market, user_ids[start : start + USERS_PER_CHUNK], is_first=start == 0)
            for table, file in zip(tables, files, strict=True):
                table.write_csv(file, include_header=start == 0)


def _receipt(path: Path) -> str:
    """The marker's line for a file. The size gives away a real file that was later copied over a generated one."""
    return f"{path.name}: {path.stat().st_size} bytes"


def _refuse_foreign_files(folder: Path) -> None:
    marker = folder / DEMO_MARKER
    lines = marker.read_text(encoding="utf-8", errors="replace").splitlines() if marker.exists() else []
    foreign = [name for name in FILE_NAMES if (folder / name).exists() and _receipt(folder / name) not in lines]
    if marker.exists() and NOTICE not in lines:
        foreign.append(DEMO_MARKER)
    if foreign:
        raise InputError(
            f"{folder} holds files that the demo did not generate, or that have changed since: {', '.join(foreign)}. "
            "Choose another folder, or move them away."
        )


def _publish(drafts: Path, folder: Path, settings: str) -> None:
    """Swap the files in, in an order that leaves the marker true at every step."""
    lines = [NOTICE, settings, *(_receipt(drafts / name) for name in FILE_NAMES)]
    (drafts / DEMO_MARKER).write_text("\n".join(lines) + "\n", encoding="utf-8")
    for name in FILE_NAMES:
        (folder / name).unlink(missing_ok=True)
    for name in (DEMO_MARKER, *FILE_NAMES):
        (drafts / name).replace(folder / name)
