"""From a command to its flow run, with the slow starts side by side."""

from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from features.errors import InputError
from features.settings import Settings
from flows.runtime.server import prefect_server


def run_flow(name: str, settings: Settings, flags: dict[str, Any]) -> None:
    """While this process imports the flow, any server of ours starts, and a thread hashes the input and the cache."""
    from features.engine.cache import hashing_ahead

    with ExitStack() as hashing:
        if settings.threads != 1 and not settings.scheduler:
            hashing.enter_context(hashing_ahead(_files_to_hash(settings)))
        with prefect_server() as server:
            flow = getattr(import_module(f"flows.{name}.flow"), name)
            hashing.close()
            server.run(flow, **flags)


def _files_to_hash(settings: Settings) -> list[Path]:
    from features.staging import input_files

    files = [path for kind in ("staged", "rollups") for path in settings.cache.glob(f"{kind}/**/*.parquet")]
    # The flow will tell what is wrong with the input.
    with suppress(InputError, OSError):
        return input_files(settings) + files
    return []
