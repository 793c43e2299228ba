"""The command `repeat-buyers runs`."""

from typing import Annotated, Any

from cyclopts import Parameter

from features.settings import Settings
from features.settings.flags import checked_settings, run_alone, takes


@takes(Settings, "config", "out")
def runs(
    *,
    promote: Annotated[str | None, Parameter(help="make this run the champion; the end of its id is enough")] = None,
    **flags: Any,
) -> None:
    """List the training runs, or make an earlier one the champion again."""
    out = checked_settings(flags).out

    from flows.runs.history import listing, roll_back

    print(listing(out) if promote is None else roll_back(out, promote))


if __name__ == "__main__":
    run_alone(runs)
