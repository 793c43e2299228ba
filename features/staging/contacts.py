"""What a campaign list needs from the raw files: the users' own columns, and whom not to contact."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from features.engine.database import ResourceBudget, connect, render
from features.engine.workers import Workers
from features.errors import InputError
from features.reading import Column, Table, open_table, optional, read_table, scan
from features.settings import Settings
from features.staging.dataset import Dataset, FileNotes, InputFile, ParseResult
from features.staging.file_cache import FileVersion, fingerprint_all, folder_of, stage_files
from features.staging.inputs import dataset_of, find_inputs

CONTACTS = "contacts.parquet"


def read_contacts(settings: Settings, workers: Workers, user_ids: pl.Series) -> pl.DataFrame:
    """One row a distinct user: `user_id`, and each of `settings.campaign.columns` as text, null where unknown."""
    users = user_ids.unique(maintain_order=True).rename("user_id").to_frame()
    dataset, wanted = dataset_of(settings), _wanted(settings)
    if not wanted:
        return users
    versions = {v.fingerprint: v for v in fingerprint_all(workers, contact_files(dataset, find_inputs(dataset)))}
    staged = stage_files(dataset, workers, _parse_contacts, list(versions.values()), settings.campaign.columns)
    with connect(workers.budget()) as database:
        database.view("contacts", [file.folder / CONTACTS for file in staged])
        database.connection.register("listed", users.to_arrow())
        found = database.frame(render("staging/latest_contacts", names=[column.name for column in wanted]))
    joined = users.join(found.cast(users.schema), on="user_id", how="left", maintain_order="left")
    return joined.rename({column.name: column.names[0] for column in wanted})


def contact_files(dataset: Dataset, files: Sequence[InputFile]) -> list[InputFile]:
    """The files that hold the campaign's columns: the users file, and the log if that lacks any."""
    missing, holders = {column.name: column.names[0] for column in _wanted(dataset.settings)}, []
    for role in ("users", "events"):
        tables = {file: _open(dataset, file) for file in files if missing and file.role == role}
        holders += [file for file, table in tables.items() if any(name in table for name in missing)]
        missing = {name: header for name, header in missing.items() if not any(name in t for t in tables.values())}
    if missing:
        raise InputError(
            f"Neither the users file nor the log has a column {', '.join(map(repr, missing.values()))}. "
            "Correct `columns` under [campaign]."
        )
    return holders


def contact_folders(settings: Settings, versions: Sequence[FileVersion]) -> list[Path]:
    """Where `read_contacts` keeps its work, once it has run."""
    columns = settings.campaign.columns
    return [folder_of(settings, v, columns) for v in versions if columns and v.file.role in ("users", "events")]


def read_user_list(settings: Settings, path: Path) -> pl.Series:
    """The ids in a table's user column, or in a file of one column, spelled as the log's are. No row is skipped."""
    dataset = dataset_of(settings)
    column = replace(dataset.user_column, blank_ok=True)
    if path.is_file() and path.stat().st_size < 100 and not path.read_bytes().strip():
        return pl.Series("user_id", [], pl.Int64 if column.kind == "integer" else pl.String)
    table = open_table(path, optional(column))
    header = table.cells.header
    first: Sequence[str | int] = []
    if "user_id" not in table and len(header) == 1:
        # The first line is an id or a header that we do not know. Taken as an id, a header matches nobody.
        column = replace(column, headers=(header[0],))
        first = [header[0]] if column.kind == "text" else _whole_numbers(header[0])
    ids = read_table(path, [column]).frame["user_id"].drop_nulls()
    ids = pl.concat([pl.Series("user_id", first, ids.dtype), ids])
    if column.kind == "text":
        # A spreadsheet or a data frame may have turned 17850 into 17850.0, and our own CSV guards +44... with a quote.
        ids = pl.concat([ids, ids.str.replace(r"^(\d+)\.0$", "$1"), ids.str.replace(r"^'([=+\-@])", "$1")])
    return (ids.str.to_lowercase() if dataset.lowercases else ids).unique(maintain_order=True)


def _whole_numbers(cell: str) -> list[int]:
    return [int(digits)] if (digits := cell.removesuffix(".0").removeprefix("-")).isdecimal() else []


def _wanted(settings: Settings) -> list[Column]:
    headers = [header for header in dict.fromkeys(settings.campaign.columns) if header != "user_id"]
    return [
        Column(f"contact_{n}", "text", (header,), required=False, blank_ok=True) for n, header in enumerate(headers)
    ]


def _open(dataset: Dataset, file: InputFile) -> Table:
    table = dataset.open(file)
    keys = [
        replace(column, blank_ok=True) for column in table.columns if column.name == "user_id" or column.kind == "time"
    ]
    return table.having([*keys, *_wanted(dataset.settings)])


def _parse_contacts(dataset: Dataset, file: InputFile, folder: Path, budget: ResourceBudget) -> ParseResult:
    settings, table = dataset.settings, _open(dataset, file)
    names = [column.name for column in _wanted(settings)]
    shape = {"names": names, "mapped": set(table.positions), "is_profile": file.role == "users"}
    with connect(budget) as database:

        def write(rows: str) -> int:
            select = render("staging/contacts", rows=rows, lowercase=dataset.lowercases, **shape)
            return database.write(folder / CONTACTS, select)

        users, rejects = scan(database, table, write, budget.spill, settings.max_bad_rows)
    return FileNotes({"kept": users}), rejects
