"""Staging each input file on its own, under a key made of its content, the mapping and the code."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from features.engine.atomic import remove
from features.engine.cache import cached, digest, file_digest
from features.engine.database import ResourceBudget, code_version
from features.engine.spreadsheet import write_csv
from features.engine.workers import Workers
from features.errors import InputError, RunError
from features.settings import Settings
from features.staging.dataset import Dataset, FileNotes, InputFile, ParseResult
from features.staging.log import FileReport

REJECTS = "rejects.csv"
# Staged bytes for each byte of input, generously. Anything but plain text is compressed.
GROWTH, COMPRESSED_GROWTH = 0.6, 3


class FileChanged(RunError):
    """An input file was being written while it was read. A later try may succeed."""


# Fills a folder from one file.
Parser = Callable[[Dataset, InputFile, Path, ResourceBudget], ParseResult]


@dataclass(frozen=True)
class FileVersion:
    """A file as it was when its content was hashed."""

    file: InputFile
    fingerprint: str
    size: int
    modified: int

    def check_unchanged(self) -> None:
        if _stamp(self.file.path) != (self.size, self.modified):
            raise FileChanged(f"{self.file.path} changed while it was read. Run again once it is fully written.")


@dataclass(frozen=True)
class StagedFile:
    version: FileVersion
    folder: Path
    notes: FileNotes
    parsed: bool

    def report(self) -> FileReport:
        file, counts = self.version.file, self.notes.counts
        rejects = self.folder / REJECTS if counts["rejected"] else None
        return FileReport(file.path, file.role, self.version.fingerprint, counts, self.parsed, rejects=rejects)


def fingerprint_all(workers: Workers, files: Sequence[InputFile]) -> list[FileVersion]:
    return workers.map("Looking for changes", _fingerprint, files)


def folder_of(settings: Settings, version: FileVersion, *purpose: object) -> Path:
    sections = (settings.events, settings.users, settings.items)
    mapping = [section and section.model_dump(exclude={"path"}) for section in sections]
    key = digest(version.fingerprint, version.file.role, version.file.packed, mapping, purpose, code_version())
    return settings.cache / "staged" / key


def stage_files(
    dataset: Dataset, workers: Workers, parser: Parser, versions: Sequence[FileVersion], *purpose: object
) -> list[StagedFile]:
    """Parses those files that the cache lacks. `purpose` is whatever else the parser's result depends on."""
    jobs = [(dataset, parser, version, folder_of(dataset.settings, version, *purpose)) for version in versions]
    _check_disk(dataset.settings, [version for _, _, version, folder in jobs if not folder.exists()])
    # A file that is most of the work gets every thread, instead of one beside a short job.
    half = sum(version.size for version in versions) / 2
    rounds = [[job for job in jobs if job[2].size <= half], [job for job in jobs if job[2].size > half]]
    done = {
        staged.version: staged for batch in rounds if batch for staged in workers.map("Reading files", _stage, batch)
    }
    return [done[version] for version in versions]


def _fingerprint(file: InputFile, budget: ResourceBudget) -> FileVersion:
    size, modified = _stamp(file.path)
    version = FileVersion(file, file_digest(file.path), size, modified)
    version.check_unchanged()
    return version


def _stage(job: tuple[Dataset, Parser, FileVersion, Path], budget: ResourceBudget) -> StagedFile:
    dataset, parser, version, folder = job
    parsed = False

    def build(temporary: Path) -> FileNotes:
        nonlocal parsed
        parsed = True
        try:
            notes, rejects = parser(dataset, version.file, temporary, budget)
        finally:
            # Also after an error: half a file is no fault of its writer.
            version.check_unchanged()
        if rejects.height:
            write_csv(rejects, temporary / REJECTS)
        kept = notes.counts["kept"]
        counts = {"read": kept + rejects.height, "kept": kept, "rejected": rejects.height}
        return replace(notes, counts=counts | {reason: rows for reason, rows in notes.counts.items() if rows})

    notes = cached(folder, build, FileNotes)
    if notes.counts["rejected"] > dataset.settings.max_bad_rows:
        # Staged under a higher allowance. Reading it again names the line.
        remove(folder)
        notes = cached(folder, build, FileNotes)
    return StagedFile(version, folder, notes, parsed)


def _stamp(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
    except FileNotFoundError:
        raise FileChanged(f"{path} was removed while it was read. Run again.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None
    return status.st_size, status.st_mtime_ns


def _check_disk(settings: Settings, versions: Sequence[FileVersion]) -> None:
    plain = (".csv", ".tsv", ".txt")
    needed = sum(v.size * (GROWTH if v.file.path.suffix.lower() in plain else COMPRESSED_GROWTH) for v in versions)
    settings.cache.mkdir(parents=True, exist_ok=True)
    if needed > (free := shutil.disk_usage(settings.cache).free):
        raise RunError(
            f"Staging needs about {needed / 1e6:,.0f} MB, but the disk that holds {settings.out} has "
            f"{free / 1e6:,.0f} MB free. Free some, or move --out."
        )
