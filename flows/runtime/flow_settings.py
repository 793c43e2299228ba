"""From a flow's parameters to its settings."""

from pathlib import Path
from typing import Any

from prefect import get_client
from prefect.runtime import deployment

from features.settings import Settings, load_settings


def flow_settings(data: Path | None = None, config: Path | None = None, **flags: Any) -> Settings:
    """The input that a run names beats its deployment's default input, whether that is `data` or `config`."""
    if data and config and deployment.id:
        with get_client(sync_client=True) as client:
            defaults = client.read_deployment(deployment.id).parameters
        usual_data, usual_config = defaults.get("data") == str(data), defaults.get("config") == str(config)
        written = load_settings(config, **flags)
        if usual_data and not usual_config and (written.events or written.data):
            data = None
        elif usual_config and not usual_data and written.events:
            config = None
    return load_settings(config, data=data, **flags)
