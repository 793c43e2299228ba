"""Staging the input only once nobody is writing to it."""

import time

from features.settings import Settings
from features.staging import FileChanged, all_inputs
from features.staging.log import Log
from flows.runtime.steps import say
from flows.runtime.workspace import Workspace


def stage_when_settled(workspace: Workspace) -> Log:
    """A file that is still being written is the one fault that mends itself, so it is the only one retried."""
    deadline = time.monotonic() + workspace.settings.nightly.wait_seconds
    is_waiting = False
    while True:
        try:
            _require_settled(workspace.settings)
            return workspace.stage()
        except FileChanged:
            if time.monotonic() >= deadline:
                raise
            if not is_waiting:
                say("An input file is still being written. Waiting for it.")
            is_waiting = True


def _require_settled(settings: Settings) -> None:
    """Watches the files until the newest is `settle_seconds` old. Older files cost no wait."""
    before, settle = _stamps(settings), settings.nightly.settle_seconds
    age = time.time() - max((modified for _, _, modified in before), default=0)
    if age >= settle:
        return
    # A file server's clock may be ahead of ours.
    time.sleep(settle - max(age, 0))
    if changed := before ^ _stamps(settings):
        raise FileChanged(
            f"{min(changed)[0]} is still being written. Run again once it is whole, "
            "or raise `wait_seconds` under [nightly]."
        )


def _stamps(settings: Settings) -> set[tuple[str, int, float]]:
    paths = [path for path in all_inputs(settings) if path.exists()]
    try:
        return {(str(path), path.stat().st_size, path.stat().st_mtime) for path in paths}
    except FileNotFoundError as error:
        raise FileChanged(f"{error.filename} was removed while it was read. Run again.") from None
