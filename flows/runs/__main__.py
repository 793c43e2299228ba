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
    **flags: Any,
) -> None:
    """List the training runs and what each changed, compare two, or make an earlier one the champion again."""
    out = checked_settings(flags).out

    from flows.runs.history import comparison, listing, roll_back

    if compare:
        print(comparison(out, *compare))
    if promote is not None:
        print(roll_back(out, promote))
    elif not compare:
        print(listing(out))


if __name__ == "__main__":
    run_alone(runs)
