"""Staging each input file on its own, under a key made of its content, the mapping and the code."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from features.engine.atomic import remove
from features.engine.cache import cached, digest, file_digest
from features.engine.database import ResourceBudget
from features.engine.spreadsheet import write_csv
from features.engine.workers import Workers
from features.errors import InputError, RunError
from features.reading import UnclearNumbers, shown_decimal_mark
from features.settings import Settings
from features.staging.batches import Batch, as_one, in_batches
from features.staging.dataset import Dataset, FileNotes, InputFile, ParseResult, Span
from features.staging.log import FileReport

REJECTS = "rejects.csv"
FILES_A_JOB = 100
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
    """The folder and the notes are those of the whole batch, in which the file is at `index`."""

    version: FileVersion
    folder: Path
    notes: FileNotes
    parsed: bool
    index: int = 0
    is_batched: bool = False

    @property
    def span(self) -> Span:
        return self.notes.spans[self.index]

    @property
    def has_lines(self) -> bool:
        return self.index in self.notes.spans

    @property
    def identity(self) -> str:
        """Changes with its lines as they were read, but not when another file joins its batch."""
        return f"{self.version.fingerprint}-{self.span.checksum}" if self.is_batched else self.folder.name

    def report(self) -> FileReport:
        file, counts = self.version.file, self.notes.counts
        if self.is_batched:
            counts = dict.fromkeys(("read", "kept"), self.span.lines if self.has_lines else 0) | {"rejected": 0}
        rejects = self.folder / REJECTS if counts["rejected"] else None
        return FileReport(file.path, file.role, self.version.fingerprint, counts, self.parsed, rejects=rejects)


@dataclass(frozen=True)
class _Job:
    dataset: Dataset
    parser: Parser
    versions: tuple[FileVersion, ...]
    purpose: object
    # None until the other files have been asked for theirs.
    decimal_mark: str | None = None

    @property
    def file(self) -> InputFile:
        return replace(as_one(tuple(one.file for one in self.versions)), decimal_mark=self.decimal_mark or None)

    @property
    def folder(self) -> Path:
        return _folder(self.dataset, self.versions, self.purpose, self.decimal_mark)

    @property
    def size(self) -> int:
        return sum(version.size for version in self.versions)


def fingerprint_all(workers: Workers, files: Sequence[InputFile]) -> list[FileVersion]:
    runs = [files[start : start + FILES_A_JOB] for start in range(0, len(files), FILES_A_JOB)]
    jobs = runs if len(runs) > 1 else [[file] for file in files]
    return [version for run in workers.map("Looking for changes", _fingerprint, jobs) for version in run]


def folders_of(dataset: Dataset, versions: Sequence[FileVersion], purposes: Sequence[object]) -> list[Path]:
    """Wherever `stage_files` may keep these files, in their batches or alone."""
    units = {*_batched(dataset, versions), *((version,) for version in versions)}
    return [_folder(dataset, unit, purpose) for unit in units for purpose in purposes]


def stage_files(
    dataset: Dataset, workers: Workers, parser: Parser, versions: Sequence[FileVersion], purpose: object = None
) -> list[StagedFile]:
    """Parses those files that the cache lacks. `purpose` is whatever else the parser's result depends on."""
    jobs = [_Job(dataset, parser, batch, purpose) for batch in _batched(dataset, versions)]
    _check_disk(dataset.settings, [version for job in jobs if not job.folder.exists() for version in job.versions])
    done, undone = _run(workers, jobs)
    # Only a file that is read alone can be told what is wrong with it.
    alone = [replace(job, versions=(version,)) for job in undone if len(job.versions) > 1 for version in job.versions]
    more, unclear = _run(workers, alone)
    if unclear := unclear + [job for job in undone if len(job.versions) == 1]:
        mark = _decimal_mark(dataset, [*done.values(), *more.values()])
        more |= _run(workers, [replace(job, decimal_mark=mark) for job in unclear])[0]
    done |= more
    return [done[version] for version in versions]


def _run(workers: Workers, jobs: list[_Job]) -> tuple[dict[FileVersion, StagedFile], list[_Job]]:
    """What was staged, and the jobs that gave up."""
    # A file that is most of the work gets every thread, instead of one beside a short job.
    half = sum(job.size for job in jobs) / 2
    rounds = [[job for job in jobs if job.size <= half], [job for job in jobs if job.size > half]]
    results = [
        pair for some in rounds if some for pair in zip(some, workers.map("Reading files", _stage, some), strict=True)
    ]
    return {one.version: one for _, staged in results for one in staged}, [job for job, staged in results if not staged]


def _batched(dataset: Dataset, versions: Sequence[FileVersion]) -> list[tuple[FileVersion, ...]]:
    by_file = {version.file: version for version in versions}
    return [tuple(by_file[file] for file in batch) for batch in in_batches(dataset, list(by_file))]


def _folder(dataset: Dataset, versions: Sequence[FileVersion], purpose: object, mark: str | None = None) -> Path:
    contents = [(version.fingerprint, version.file.role, version.file.packed) for version in versions]
    return dataset.settings.cache / "staged" / digest(contents, dataset.reading_key, purpose, mark)


def _decimal_mark(dataset: Dataset, files: Sequence[StagedFile]) -> str:
    """The one that these files show, unless they differ."""
    batches: dict[Path, Batch] = {}
    for file in files:
        batches[file.folder] = (*batches.get(file.folder, ()), file.version.file)
    marks = {shown_decimal_mark(dataset.open(as_one(batch))) for batch in batches.values()} - {""}
    return marks.pop() if len(marks) == 1 else ""


def _fingerprint(files: Sequence[InputFile], budget: ResourceBudget) -> list[FileVersion]:
    versions = []
    for file in files:
        size, modified = _stamp(file.path)
        versions.append(FileVersion(file, file_digest(file.path), size, modified))
        versions[-1].check_unchanged()
    return versions


def _stage(job: _Job, budget: ResourceBudget) -> list[StagedFile]:
    """Gives up, with nothing, on a batch that has any fault and on a file that must borrow its decimal mark."""
    folder, is_batch, parsed = job.folder, len(job.versions) > 1, False

    def build(temporary: Path) -> FileNotes:
        nonlocal parsed
        parsed = True
        try:
            notes, rejects = job.parser(job.dataset, job.file, temporary, budget)
        finally:
            # Also after an error: half a file is no fault of its writer.
            for version in job.versions:
                version.check_unchanged()
        if forgotten := job.dataset.forgotten:
            job.dataset.leave_out_forgotten(temporary)
            rejects = forgotten.withheld_from(rejects, job.dataset.settings.events)
        if rejects.height:
            write_csv(rejects, temporary / REJECTS)
        kept = notes.counts["kept"]
        counts = {"read": kept + rejects.height, "kept": kept, "rejected": rejects.height}
        return replace(notes, counts=counts | {reason: rows for reason, rows in notes.counts.items() if rows})

    try:
        notes = cached(folder, build, FileNotes)
    except InputError as error:
        if is_batch or (isinstance(error, UnclearNumbers) and job.decimal_mark is None):
            return []
        raise
    if notes.counts["rejected"] > job.dataset.settings.max_bad_rows:
        # Staged under a higher allowance. Reading it again names the line.
        remove(folder)
        notes = cached(folder, build, FileNotes)
    return [StagedFile(one, folder, notes, parsed, at, is_batch) for at, one in enumerate(job.versions)]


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
