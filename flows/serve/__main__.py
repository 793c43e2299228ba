"""The command `repeat-buyers serve`."""

import re
import signal
from typing import Annotated, Any

from cyclopts import Parameter, validators

from features.errors import InputError
from features.settings import Nightly, Settings
from features.settings.flags import checked_settings, run_alone, takes
from flows.runtime.interrupts import interruptible
from flows.runtime.server import users_api

Port = Annotated[
    int,
    Parameter(
        validator=validators.Number(gt=0, lt=2**16),
        help="of the server that is started when PREFECT_API_URL is not set (default: 4200)",
    ),
]
Name = Annotated[str, Parameter(help="of the deployments; give each shop its own (default: repeat-buyers)")]


@takes(Nightly, "cron", "timezone")
@takes(Settings, "config", "data", "out")
@interruptible(usual_end=signal.SIGTERM)
def serve(*, name: Name = "repeat-buyers", port: Port = 4200, **flags: Any) -> None:
    """Register the train, score and nightly deployments, and run them on request and on schedule.

    --config, --data and --out become the deployments' defaults.
    """
    # Prefect would drop a final ".py", and so register another name.
    if not re.fullmatch(r"\w([\w .-]*\w)?", name) or name.endswith(".py"):
        raise InputError(f"Cannot name deployments {name!r}. Give --name letters, digits and hyphens, such as my-shop.")
    timing = {key: flags.pop(key) for key in Nightly.model_fields if key in flags}
    settings = checked_settings(flags | {"nightly": timing})
    users_api()

    from flows.serve import deployments

    deployments.serve(name, flags, settings.nightly, port)


if __name__ == "__main__":
    run_alone(serve)
