"""T-mall's side of the seam."""

from collections.abc import Sequence
from pathlib import Path

from features.engine.database import ResourceBudget, connect, render
from features.engine.workers import Workers
from features.errors import InputError
from features.reading import Column, Table, open_table, optional, scan
from features.staging.buckets import bucket_count, bucket_notes, write_buckets
from features.staging.dataset import Arrangement, Dataset, FileNotes, InputFile, ParseResult
from features.staging.file_cache import StagedFile
from features.staging.tmall import files, formats, merge, packed


class Tmall(Dataset):
    name = "T-mall files (--data)"
    labels_from_log = False
    has = frozenset({"click", "cart", "favorite", "merchant", "item", "category", "brand", "profile"})
    user_headers = formats.USER.names

    def find_files(self) -> list[InputFile]:
        return files.find_files(self.settings)

    def open(self, file: InputFile) -> Table:
        columns = formats.COLUMNS[file.role]
        if file.packed:
            columns = formats.FORMAT_2_TEST if file.path.name.lower().startswith("test") else formats.FORMAT_2
        # The columns only help to find the header at first, because what is required may depend on it.
        table = open_table(file.path, optional(*columns))
        if formats.TIME_STAMP in columns and "time_stamp" not in table:
            split = table.having(optional(*formats.MONTH_AND_DAY))
            columns = (*formats.LOG, *formats.MONTH_AND_DAY) if len(split.columns) == 2 else columns
        if file.role == "labels" and "label" not in table and "prob" in table.having(optional(Column("prob", "text"))):
            raise InputError(
                f"{file.path} has 'prob' and no 'label': it is the test file. Give the training file instead."
            )
        return table.having(columns)

    def parse_events(self, file: InputFile, folder: Path, budget: ResourceBudget) -> ParseResult:
        table, max_bad_rows = self.open(file), self.settings.max_bad_rows
        with connect(budget, calendar=formats.CALENDAR) as database:
            if file.packed:
                return packed.parse_events(database, table, folder, budget, max_bad_rows)
            buckets = bucket_count(table.cells.estimated_rows)

            def write(rows: str) -> int:
                select = render("staging/tmall_events", rows=rows, stamped="time_stamp" in table)
                return write_buckets(database, select, folder, buckets)

            kept, rejects = scan(database, table, write, budget.spill, max_bad_rows)
            return FileNotes({"kept": kept}, bucket_notes(database, folder, buckets)), rejects

    def arrange(self, workers: Workers, logs: Sequence[StagedFile], items: StagedFile | None) -> Arrangement:
        return merge.arrange(self.settings.cache, workers, logs)

    def embedded_tables(self, logs: Sequence[StagedFile]) -> dict[str, Path]:
        holders = [staged for staged in logs if staged.version.file.packed]
        return packed.unpack_tables(self, holders) if holders else {}
