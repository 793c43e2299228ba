"""A query's copy in parts by day, so that a changed order changes one small file. An order is in one part only."""

import shutil
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from features.engine.database import Database, ResourceBudget, connect, quoted, render
from features.staging.buckets import OPEN_FILES

# No header of a user's, since those are in the same tables.
PART = "part of the copy"
# Each open part holds a row group in memory.
_PARQUET = "format parquet, compression lz4, row_group_size 60000, dictionary_size_limit 2000, write_bloom_filter false"


@dataclass(frozen=True)
class CopyParts:
    # Two headers.
    order: str
    time: str
    # From this day on a part is a week, and before it a quarter.
    recent_since: date
    budget: ResourceBudget

    def split(self, whole: Path, folder: Path) -> None:
        with self._connect() as database:
            database.view("fetched", whole)
            database.execute(f"set partitioned_write_max_open_files = {OPEN_FILES}")
            database.write(folder / "parts", self._render("parted"), f"{_PARQUET}, partition_by ({quoted(PART)})")
        for part in folder.glob("parts/*/"):
            [file] = part.iterdir()
            file.rename(folder / f"{part.name.rpartition('=')[2]}.parquet")
        shutil.rmtree(folder / "parts")

    def update(self, before: Path, changes: Path, folder: Path) -> None:
        """Moves the parts from `before` to `folder`, where the orders in `changes` replace their old rows."""
        parts = {part.name: part for part in before.glob("*.parquet")}
        with self._connect() as database:
            database.view("fetched", changes)
            database.view("copied", parts.values())
            database.keep("changes", self._render("parted"))
            for day in database.frame(self._render("changed_parts")).to_series():
                if old := parts.pop(name := f"{day}.parquet", None):
                    database.view("copied", old)
                if not database.write(folder / name, self._render("updated_part", is_new=not old), _PARQUET, part=day):
                    (folder / name).unlink()
        for name, part in parts.items():
            part.rename(folder / name)

    def _connect(self) -> AbstractContextManager[Database]:
        return connect(self.budget, recent_since=self.recent_since)

    def _render(self, template: str, **shape: bool) -> str:
        names = {"order": self.order, "time": self.time, "part": PART}
        return render(f"staging/copy/{template}", **{key: quoted(name) for key, name in names.items()}, **shape)
