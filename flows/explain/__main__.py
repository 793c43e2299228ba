"""The command `repeat-buyers explain`."""

from typing import Annotated, Any

from cyclopts import Parameter

from features.settings import Settings
from features.settings.flags import checked_settings, run_alone, takes


@takes(Settings, "config", "out")
def explain(customer: Annotated[str, Parameter(help="their id, as in the log")], /, **flags: Any) -> None:
    """Print one customer's history, forecasts, segment and reasons, and why they are on each list or not."""
    out = checked_settings(flags).out

    from flows.explain.customer import explanation

    print(explanation(out, customer))


if __name__ == "__main__":
    run_alone(explain)
