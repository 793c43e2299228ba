"""The command `repeat-buyers runs`."""

from typing import Annotated, Any

from cyclopts import Parameter

from features.settings import Settings
from features.settings.flags import checked_settings, run_alone, takes


@takes(Settings, "config", "out")
def runs(
    *,
    promote: Annotated[str | None, Parameter(help="make this run the champion; the end of its id is enough")] = None,
    compare: Annotated[tuple[str, str] | None, Parameter(help="two runs, A and B: is B's AUC higher?")] = None,
    status: Annotated[bool, Parameter(help="for a monitor: fail if the live lists are overdue")] = False,
    **flags: Any,
) -> None:
    """List the training runs and what each changed, compare two, or make an earlier one the champion again."""
    settings = checked_settings(flags)
    out = settings.out

    from flows.runs.history import comparison, listing, roll_back
    from flows.store.status import night_status

    if compare:
        print(comparison(out, *compare))
    if promote is not None:
        print(roll_back(out, promote))
    if status:
        print(night_status(settings))
    if not (compare or status) and promote is None:
        print(listing(out))


if __name__ == "__main__":
    run_alone(runs)
