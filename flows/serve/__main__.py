"""The command `repeat-buyers serve`."""

from typing import Annotated, Any

from cyclopts import Parameter, validators

from features.settings import Nightly, Settings
from features.settings.flags import checked_settings, run_alone, takes

Port = Annotated[
    int,
    Parameter(
        validator=validators.Number(gt=0, lt=2**16),
        help="of the server that is started when PREFECT_API_URL is not set (default: 4200)",
    ),
]


@takes(Nightly, "cron", "timezone")
@takes(Settings, "config", "data", "out")
def serve(*, port: Port = 4200, **flags: Any) -> None:
    """Register the train, score and nightly deployments, and run them on request and on schedule.

    --config, --data and --out become the deployments' defaults.
    """
    timing = {name: flags.pop(name) for name in Nightly.model_fields if name in flags}
    settings = checked_settings(flags | {"nightly": timing})

    from flows.serve import deployments

    deployments.serve(flags, settings.nightly, port)


if __name__ == "__main__":
    run_alone(serve)
