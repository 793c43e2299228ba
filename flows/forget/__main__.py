"""The command `repeat-buyers forget`."""

from typing import Annotated, Any

from cyclopts import Parameter

from features.settings import Settings
from features.settings.flags import checked_settings, run_alone, takes


@takes(Settings, "config", "out")
def forget(customer: Annotated[list[str], Parameter(help="their ids, as in the log")], /, **flags: Any) -> None:
    """Erase customers from every list, score and cache, and keep them out of later runs. It cannot be undone."""
    settings = checked_settings(flags)

    from flows.forget.job import forget_customers

    for line in forget_customers(settings, customer):
        print(line, flush=True)


if __name__ == "__main__":
    run_alone(forget)
