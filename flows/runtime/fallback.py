"""With no input at all, train and score run on generated files, in a folder of their own."""

from features.demo import DEMO_MARKER, write_demo
from features.settings import Settings
from features.staging import has_input


def or_demo(settings: Settings) -> Settings:
    """The demo writes under demo/ in the output folder, so that it can never become a real champion."""
    if has_input(settings):
        return settings
    out = settings.out / "demo"
    if not (out / "data" / DEMO_MARKER).exists():
        write_demo(out / "data")
    return settings.model_copy(update={"out": out, "data": out / "data"})
