"""What a campaign list needs from the raw files: the users' own columns, their other ids and their consent."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from features.engine.database import ResourceBudget, connect, render
from features.engine.workers import Workers
from features.errors import InputError
from features.reading import Column, Table, scan, words
from features.settings import Settings
from features.settings.mapping import Events, Users
from features.staging.batches import in_batches
from features.staging.dataset import Dataset, FileNotes, InputFile, ParseResult
from features.staging.file_cache import FileVersion, Parser, StagedFile, fingerprint_all, folders_of, stage_files
from features.staging.inputs import dataset_of, find_inputs
from features.staging.shop.ids import user_cells

CONTACTS, ANSWERS, ALIASES = "contacts.parquet", "answers.parquet", "aliases.parquet"


def read_contacts(settings: Settings, workers: Workers, user_ids: pl.Series) -> pl.DataFrame:
    """One row a distinct user: `user_id`, and each of `settings.carried_columns` as text, null where unknown."""
    users = user_ids.unique(maintain_order=True).rename("user_id").to_frame()
    dataset, wanted = dataset_of(settings), _wanted(settings)
    if not wanted:
        return users
    staged = _stage(
        dataset, workers, _parse_contacts, contact_files(dataset, find_inputs(dataset)), settings.carried_columns
    )
    with connect(workers.budget()) as database:
        database.view("contacts", {file.folder / CONTACTS for file in staged})
        database.connection.register("listed", users.to_arrow())
        found = database.frame(render("staging/latest_contacts", names=[column.name for column in wanted]))
    joined = users.join(found.cast(users.schema), on="user_id", how="left", maintain_order="left")
    return joined.rename({column.name: column.names[0] for column in wanted})


def read_consent(settings: Settings, workers: Workers) -> pl.DataFrame | None:
    """`user_id` as text and `refuses`, for each user who has answered. None if no `consent` is mapped."""
    roles = [role for role, mapping in _mappings(settings) if mapping.consent]
    return _gather(settings, workers, roles, _parse_answers, ANSWERS, render("staging/consent"))


def read_aliases(settings: Settings, workers: Workers) -> pl.DataFrame | None:
    """`user_id` as text, and each `alias` that a row gives beside it. None unless `user` lists several columns."""
    roles = [role for role, mapping in _mappings(settings) if len(mapping.user) > 1]
    return _gather(settings, workers, roles, _parse_aliases, ALIASES, "select distinct * from found")


def contact_files(dataset: Dataset, files: Sequence[InputFile]) -> list[InputFile]:
    """The files that hold the campaign's columns: the users file, and the log if that lacks any."""
    missing, holders = {column.name: column.names[0] for column in _wanted(dataset.settings)}, []
    for role in ("users", "events"):
        batches = in_batches(dataset, [file for file in files if missing and file.role == role])
        tables = {batch: _open(dataset, batch[0], *_wanted(dataset.settings)) for batch in batches}
        holders += [file for batch, table in tables.items() if any(name in table for name in missing) for file in batch]
        missing = {name: header for name, header in missing.items() if not any(name in t for t in tables.values())}
    if missing:
        raise InputError(
            f"Neither the users file nor the log has a column {', '.join(map(repr, missing.values()))}. "
            "Correct the campaign's `columns`."
        )
    return holders


def contact_folders(dataset: Dataset, versions: Sequence[FileVersion]) -> list[Path]:
    """Where this module keeps its work, once it has run."""
    mappings = [mapping for _, mapping in _mappings(dataset.settings)]
    is_used = {
        dataset.settings.carried_columns: dataset.settings.carried_columns,
        ANSWERS: any(mapping.consent for mapping in mappings),
        ALIASES: any(len(mapping.user) > 1 for mapping in mappings),
    }
    purposes = [purpose for purpose, used in is_used.items() if used]
    return folders_of(dataset, versions, purposes) if purposes else []


def _mappings(settings: Settings) -> list[tuple[str, Events | Users]]:
    sections: dict[str, Events | Users | None] = {"events": settings.events, "users": settings.users}
    return [(role, mapping) for role, mapping in sections.items() if mapping]


def _gather(
    settings: Settings, workers: Workers, roles: list[str], parser: Parser, name: str, select: str
) -> pl.DataFrame | None:
    """`select` over what `parser` has `found` in the files of these roles, and written under `name`."""
    if not roles:
        return None
    dataset = dataset_of(settings)
    staged = _stage(dataset, workers, parser, [one for one in find_inputs(dataset) if one.role in roles], name)
    with connect(workers.budget()) as database:
        database.view("found", {file.folder / name for file in staged})
        return database.frame(select)


def _stage(
    dataset: Dataset, workers: Workers, parser: Parser, files: list[InputFile], purpose: object
) -> list[StagedFile]:
    versions = {(one.file.role, one.fingerprint): one for one in fingerprint_all(workers, files)}
    return stage_files(dataset, workers, parser, list(versions.values()), purpose)


def _open(dataset: Dataset, file: InputFile, *wanted: Column) -> Table:
    """With only its user, its day and its consent, so that a row which is no event still counts."""
    table = dataset.open(file)
    keys = [one for one in table.columns if one.name.startswith(("user_", "consent")) or one.kind == "time"]
    return table.having([*(replace(one, blank_ok=True, lenient=one.kind == "time") for one in keys), *wanted])


def _wanted(settings: Settings) -> list[Column]:
    headers = [header for header in settings.carried_columns if header != "user_id"]
    return [
        Column(f"contact_{n}", "text", (header,), required=False, blank_ok=True) for n, header in enumerate(headers)
    ]


def _parse_contacts(dataset: Dataset, file: InputFile, folder: Path, budget: ResourceBudget) -> ParseResult:
    table = _open(dataset, file, *(wanted := _wanted(dataset.settings)))
    shape = {"names": [one.name for one in wanted], "mapped": set(table.positions), "is_profile": file.role == "users"}
    return _write(dataset, table, partial(render, "staging/contacts", **shape), folder / CONTACTS, budget)


def _parse_answers(dataset: Dataset, file: InputFile, folder: Path, budget: ResourceBudget) -> ParseResult:
    select = partial(render, "staging/answers", is_profile=file.role == "users", words=words)
    return _write(dataset, _open(dataset, file), select, folder / ANSWERS, budget)


def _parse_aliases(dataset: Dataset, file: InputFile, folder: Path, budget: ResourceBudget) -> ParseResult:
    table = _open(dataset, file)
    names = user_cells(table.positions)[1:]
    return _write(dataset, table, partial(render, "staging/aliases", names=names), folder / ALIASES, budget)


def _write(
    dataset: Dataset, table: Table, select: Callable[..., str], path: Path, budget: ResourceBudget
) -> ParseResult:
    def write(rows: str) -> int:
        rows, values = dataset.identified(table, rows)
        return database.write(path, select(rows=rows), **values)

    with connect(budget) as database:
        users, rejects = scan(database, table, write, budget.spill, dataset.settings.max_bad_rows)
    return FileNotes({"kept": users}), rejects
