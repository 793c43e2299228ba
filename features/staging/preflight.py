"""What can be refused from the files' headers alone, before any long work starts."""

from features.settings import Settings
from features.staging.contacts import contact_files, read_user_list
from features.staging.inputs import find_inputs
from features.staging.layouts import open_input


def inspect(settings: Settings) -> None:
    """Raises an InputError for a missing file or column. Writes nothing under --out."""
    files = find_inputs(settings)
    for file in files:
        open_input(settings, file)
    contact_files(settings, files)
    if settings.campaign.do_not_contact:
        read_user_list(settings, settings.campaign.do_not_contact)
