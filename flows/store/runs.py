"""The finished training runs of an output folder, and which of them scores."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from features.errors import InputError
from features.settings import Recipe
from flows.store.documents import ID_PATTERN, read_document, readable, write_document

TRAIN = "python -m flows.train"
RETRAIN = f"{TRAIN} --promote"


@dataclass(frozen=True)
class Run:
    folder: Path
    # The content of run.json.
    record: dict[str, Any]

    @classmethod
    def read(cls, folder: Path) -> "Run":
        return cls(folder, read_document(folder / "run.json", RETRAIN))

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def candidate(self) -> str:
        return self.record["chosen"]

    @property
    def recipe(self) -> Recipe:
        return self.record["chosen"].split("/")[0]

    @property
    def as_of(self) -> date:
        return date.fromisoformat(self.record["as_of"])

    @property
    def model_folder(self) -> Path:
        return model_folder(self.folder, self.candidate)

    def __str__(self) -> str:
        return f"{self.candidate} from run {self.id}"


def model_folder(run: Path, candidate: str) -> Path:
    return run / "models" / candidate.replace("/", "-")


def list_runs(out: Path) -> list[Run]:
    """Oldest first."""
    return readable(Run.read, sorted(out.glob(f"runs/{ID_PATTERN}")))


def has_champion(out: Path) -> bool:
    return (out / "champion.json").exists()


def read_champion(out: Path) -> Run:
    if not has_champion(out):
        raise InputError(f"There is no champion in {out}. Run `{TRAIN}` with the same --out first.")
    return Run.read(out / "runs" / str(read_document(out / "champion.json", RETRAIN).get("run")))


def readable_champion(out: Path) -> Run | None:
    return next(iter(readable(read_champion, [out])), None)


def promote(out: Path, run: Run) -> None:
    recipe, sampler = run.candidate.split("/")
    write_document(out / "champion.json", {"run": run.id, "recipe": recipe, "sampler": sampler})
