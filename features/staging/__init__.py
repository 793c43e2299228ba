"""From raw files to the staged log. Nothing outside this package knows a raw column name."""

from features.staging.contacts import read_contacts, read_user_list
from features.staging.file_cache import FileChanged
from features.staging.inputs import has_input, input_files
from features.staging.pipeline import stage
from features.staging.preflight import inspect

__all__ = ["FileChanged", "has_input", "input_files", "inspect", "read_contacts", "read_user_list", "stage"]
