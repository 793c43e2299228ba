"""A run's input files."""

from pathlib import Path

from features.errors import InputError
from features.settings import Settings
from features.staging.dataset import Dataset, InputFile
from features.staging.discovery import refuse_two_forms
from features.staging.shop.dataset import Shop
from features.staging.tmall.dataset import Tmall


def dataset_of(settings: Settings) -> Dataset:
    return Shop(settings, settings.events) if settings.events else Tmall(settings)


def has_input(settings: Settings) -> bool:
    """False only when no input is named and data/raw holds nothing."""
    return bool(settings.data or settings.events) or any(
        path.is_file() and not path.name.startswith(".") for path in settings.tmall_folder.rglob("*")
    )


def input_files(settings: Settings) -> list[Path]:
    """The user's own, and not our copies of their queries."""
    return [file.path for file in find_inputs(dataset_of(settings)) if file.role not in settings.queries]


def all_inputs(settings: Settings) -> list[Path]:
    """The input files, and the do-not-contact files."""
    return input_files(settings) + settings.do_not_contact_files


def find_inputs(dataset: Dataset) -> list[InputFile]:
    files = dataset.find_files()
    if pairs := dataset.settings.pairs:
        files = [*(file for file in files if file.role != "pairs"), InputFile(pairs, "pairs")]
    for file in files:
        if not file.path.is_file():
            raise InputError(f"{file.path} does not exist or is not a file. Check the path of the {file.role} file.")
    refuse_two_forms([file.path for file in files if file.role == "events"])
    return files
