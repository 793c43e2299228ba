"""The log itself in charts: activity over time, and the totals that tell click farming."""

import numpy as np
import polars as pl

from features.catalog import ACTION_CODES
from features.schema import RETURN
from features.staging.log import Log
from flows.modeling.evaluation.study import Study
from flows.reporting.charts import Axis, Chart, chart
from flows.reporting.marks import INK, RED, Cloud, Guide, Line, Mark

# Enough to draw years of days one by one, and a bound where a mistyped year stretches the log over centuries.
MOST_STEPS = 1_500
# A sale day this many times the usual would flatten all other days on an even scale.
SPIKE = 20


def activity(log: Log) -> list[Chart]:
    """One chart for each action that occurs, unless the log is of one day."""
    if log.first_day == log.last_day:
        return []
    days, actions, events = map(np.array, zip(*log.daily, strict=True))
    first, span = np.datetime64(log.first_day), (log.last_day - log.first_day).days + 1
    step = -(-span // MOST_STEPS)
    starts, slots = first + np.arange(0, span, step), (days.astype("datetime64[D]") - first).astype(int) // step
    x = Axis.of_days(log.first_day, log.last_day)
    unit = "events a day" if step == 1 else f"events in {step:,} days"
    charts = []
    for name, code in (ACTION_CODES | {"returns": RETURN}).items():
        counts = np.bincount(slots, events * (actions == code))
        if counts.any():
            note = f"{counts.sum():,.0f} in all, with a peak of {counts.max():,.0f} on {starts[counts.argmax()]}."
            y = Axis(unit, "whole", 0)
            if counts.max() > SPIKE * np.median(counts[counts > 0]):
                y, counts = Axis(f"{unit}, log scale", "log", 0), np.log1p(counts)
            charts.append(chart(name.capitalize(), x, y, [Line(starts, counts, width=1.2)], note))
    return charts


def click_farming(study: Study) -> list[Chart]:
    """Actions two by two, for the users and the merchants of the labelled pairs, each at its latest cutoff."""
    charts = []
    for of in ("user", "merchant"):
        columns = {action: f"{of}_{action}" for action in ("clicks", "buys", "favorites", "carts")}
        totals = study.rows.frame([f"{of}_id", f"{of}_limits_passed", *columns.values()])
        totals = totals.unique(f"{of}_id", keep="last", maintain_order=True).fill_null(0)
        totals = totals.select(**columns, is_over=pl.col(f"{of}_limits_passed") > 0)
        actions = [action for action in columns if totals[action].sum()]
        if len(totals) > 1 and len(actions) > 1:
            # A third action without a fourth is shown against the first.
            pairs = zip(actions[::2], [*actions[1::2], actions[0]], strict=False)
            charts += [_scatter(of, totals, x, y, study.settings.limits(of)) for x, y in pairs]
    return charts


def _scatter(of: str, totals: pl.DataFrame, x: str, y: str, limits: dict[str, int | None]) -> Chart:
    within, over = (np.log1p(totals.filter(is_over=side).select(x, y).to_numpy().T) for side in (False, True))
    marks: list[Mark] = [Cloud(within[0], within[1], name=f"{within.shape[1]:,} {of}s")]
    if over.size:
        marks.append(Cloud(over[0], over[1], size=4, shades=(1,), name=f"{over.shape[1]:,} over a limit", color=RED))
    for action in (x, y):
        if (limit := limits[action]) is not None:
            name = f"limit of {limit:,} {action}"
            marks.append(Guide("x" if action == x else "y", np.log1p(limit), name=name, color=INK))
    return chart(f"{of.capitalize()}s: {x} and {y}", Axis(x, "log"), Axis(y, "log"), marks)
