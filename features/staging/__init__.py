"""From typed rows to events in user buckets, and describing and checking them. Only this knows a raw column name."""

from features.staging.contacts import read_aliases, read_consent, read_contacts
from features.staging.file_cache import FileChanged
from features.staging.inputs import all_inputs, dataset_of, has_input, input_files
from features.staging.pipeline import inspect, stage
from features.staging.shop.ids import respelled

__all__ = [
    "FileChanged",
    "all_inputs",
    "dataset_of",
    "has_input",
    "input_files",
    "inspect",
    "read_aliases",
    "read_consent",
    "read_contacts",
    "respelled",
    "stage",
]
