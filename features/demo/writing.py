"""Writes the demo's files, a chunk of users at a time, and never over anyone else's."""

import math
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from features.demo.market import draw_market
from features.demo.orders import MAPPING, draw_order_lines
from features.demo.shoppers import draw_shoppers
from features.errors import InputError

# Just enough positives for one hold-out, which trains five times faster than folds.
DEMO_SCALE = 0.04
DEMO_MARKER = "GENERATED.txt"

FILE_NAMES = ("user_log_format1.csv", "user_info_format1.csv", "train_format1.csv", "test_format1.csv")
SHOP_FILES = ("orders.csv", "shop.toml")
NOTICE = "This data is generated."
REAL_USERS = 424_170
FEWEST_USERS = 10
USERS_PER_CHUNK = 8_000  # about a million log rows


def write_demo(folder: Path, scale: float = DEMO_SCALE, seed: int = 0, *, is_shop: bool = False) -> None:
    """Writes T-mall's files or a shop's, and a marker. Scale 1 is full size; the same seed gives the same bytes."""
    if not (math.isfinite(scale) and scale > 0):
        raise InputError(f"The scale must be a number above 0, not {scale}. Try {DEMO_SCALE}, or 1 for the full size.")
    if seed < 0:
        raise InputError(f"The seed must not be negative, but is {seed}. Use 0 or more.")
    names, write = (SHOP_FILES, _write_shop) if is_shop else (FILE_NAMES, _write_tmall)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _refuse_foreign_files(folder, names)
        # Drafted aside, so that an interrupted run leaves no short log that looks whole.
        with TemporaryDirectory(dir=folder, prefix=".demo-") as name:
            drafts = Path(name)
            write(drafts, scale, np.random.default_rng(seed))
            _refuse_foreign_files(folder, names)  # again: a large demo takes minutes
            _publish(drafts, folder, names, f"scale {scale:g}, seed {seed}")
    except OSError as error:
        raise InputError(f"Cannot write the demo to {folder}: {error}. Choose a writable folder with room.") from error


def _write_tmall(folder: Path, scale: float, rng: np.random.Generator) -> None:
    market = draw_market(rng, scale)
    user_ids = rng.permutation(max(FEWEST_USERS, round(REAL_USERS * scale))) + 1
    with ExitStack() as stack:
        files = [stack.enter_context((folder / name).open("wb")) for name in FILE_NAMES]
        for start in range(0, len(user_ids), USERS_PER_CHUNK):
            tables = draw_shoppers(rng, market, user_ids[start : start + USERS_PER_CHUNK], is_first=start == 0)
            for table, file in zip(tables, files, strict=True):
                table.write_csv(file, include_header=start == 0)


def _write_shop(folder: Path, scale: float, rng: np.random.Generator) -> None:
    orders, config = (folder / name for name in SHOP_FILES)
    config.write_text(MAPPING, encoding="utf-8")
    with orders.open("wb") as file:
        for number, lines in enumerate(draw_order_lines(rng, scale)):
            lines.write_csv(file, include_header=not number)


def _receipt(path: Path) -> str:
    """The marker's line for a file. The size gives away a real file that was later copied over a generated one."""
    return f"{path.name}: {path.stat().st_size} bytes"


def _marker_lines(folder: Path) -> list[str]:
    marker = folder / DEMO_MARKER
    return marker.read_text(encoding="utf-8", errors="replace").splitlines() if marker.exists() else []


def _refuse_foreign_files(folder: Path, names: tuple[str, ...]) -> None:
    lines = _marker_lines(folder)
    foreign = [name for name in names if (folder / name).exists() and _receipt(folder / name) not in lines]
    if (folder / DEMO_MARKER).exists() and not any(line.startswith(NOTICE) for line in lines):
        foreign.append(DEMO_MARKER)
    if foreign:
        raise InputError(
            f"{folder} holds files that the demo did not generate, or that have changed since: {', '.join(foreign)}. "
            "Choose another folder, or move them away."
        )


def _publish(drafts: Path, folder: Path, names: tuple[str, ...], settings: str) -> None:
    """Swaps the files in, in an order that leaves the marker true at every step, also of the other kind's files."""
    others = [line for line in _marker_lines(folder)[2:] if not line.startswith(names)]
    lines = [f"{NOTICE} It describes no real person or shop.", settings, *others]
    lines += [_receipt(drafts / name) for name in names]
    (drafts / DEMO_MARKER).write_text("\n".join(lines) + "\n", encoding="utf-8")
    for name in names:
        (folder / name).unlink(missing_ok=True)
    for name in (DEMO_MARKER, *names):
        (drafts / name).replace(folder / name)
