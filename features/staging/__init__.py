"""From raw files to the staged log. Nothing outside this package knows a raw column name."""

from features.staging.contacts import read_contacts, read_user_list
from features.staging.files import FileChanged
from features.staging.inputs import has_input, input_files
from features.staging.preflight import inspect
from features.staging.run import stage

__all__ = ["FileChanged", "has_input", "input_files", "inspect", "read_contacts", "read_user_list", "stage"]
