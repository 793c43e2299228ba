"""Staging each input file on its own, under a key made of its content, the mapping and the code."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from features.engine.atomic import remove
from features.engine.cache import cached, digest, file_digest
from features.engine.database import ResourceBudget, code_version
from features.engine.spreadsheet import write_csv
from features.engine.workers import Workers
from features.errors import InputError, RunError
from features.settings import Settings
from features.staging.layouts import InputFile
from features.staging.log import FileReport

REJECTS = "rejects.csv"
# Staged bytes for each byte of input, generously. Anything but plain text is compressed.
GROWTH, COMPRESSED_GROWTH = 0.6, 3


class FileChanged(RunError):
    """An input file was being written while it was read. A later try may succeed."""


@dataclass(frozen=True)
class ParseResult:
    """What a parser reports: the number of good rows, the others, further counts, and facts for later steps."""

    kept: int
    rejects: pl.DataFrame
    counts: dict[str, int]
    facts: dict[str, Any]


# Fills a folder from one file.
Parser = Callable[[Settings, InputFile, Path, ResourceBudget], ParseResult]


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
    facts: dict[str, Any]
    parsed: bool

    def source(self) -> FileReport:
        file, counts = self.version.file, self.facts["counts"]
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
    settings: Settings, workers: Workers, parser: Parser, versions: Sequence[FileVersion], *purpose: object
) -> list[StagedFile]:
    """Parses those files that the cache lacks. `purpose` is whatever else the parser's result depends on."""
    jobs = [(settings, parser, version, folder_of(settings, version, *purpose)) for version in versions]
    _check_disk(settings, [version for _, _, version, folder in jobs if not folder.exists()])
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


def _stage(job: tuple[Settings, Parser, FileVersion, Path], budget: ResourceBudget) -> StagedFile:
    settings, parser, version, folder = job
    parsed = False

    def build(temporary: Path) -> dict[str, Any]:
        nonlocal parsed
        parsed = True
        try:
            result = parser(settings, version.file, temporary, budget)
        finally:
            # Also after an error: half a file is no fault of its writer.
            version.check_unchanged()
        if rejected := result.rejects.height:
            write_csv(result.rejects, temporary / REJECTS)
        counts = {"read": result.kept + rejected, "kept": result.kept, "rejected": rejected}
        return result.facts | {"counts": counts | {reason: n for reason, n in result.counts.items() if n}}

    facts = cached(folder, build)
    if facts["counts"]["rejected"] > settings.max_bad_rows:
        # Staged under a higher allowance. Reading it again names the line.
        remove(folder)
        facts = cached(folder, build)
    return StagedFile(version, folder, facts, parsed)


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
