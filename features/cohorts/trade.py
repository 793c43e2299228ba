"""How the whole shop was trading at each cutoff. The level of the forecasts follows it."""

from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np

from features.cohorts.cutoffs import MOST_IN_HOLES, YEAR_DAYS, share_in_holes
from features.staging.gaps import find_holes

FEWEST_COMPARED_DAYS = 7


def trade_at(cutoffs: Sequence[date], buyers: dict[date, int], horizon_days: int) -> dict[str, list[float]]:
    """The values of the catalog's TRADE, one for each cutoff. `buyers` is `Log.buyers`."""
    first_day = min(buyers, default=max(cutoffs))
    daily = np.array([buyers.get(first_day + timedelta(n), 0) for n in range((max(cutoffs) - first_day).days + 1)])
    values = []
    for cutoff in cutoffs:
        days = daily[: max((cutoff - first_day).days + 1, 0)]
        # Silence at the end is a late export or a closure, and no decline.
        traded, holes = np.trim_zeros(days, "b"), find_holes(buyers, cutoff)
        lost, closed = (
            share_in_holes(cutoff - timedelta(YEAR_DAYS), horizon_days, some)
            for some in (holes, [hole for hole in holes if hole.recurs_yearly(holes)])
        )
        values.append(
            {
                "shop_age_days": len(days),
                "shop_buy_days_365d": traded[-365:].sum(),
                "shop_recent_share": _share_of_usual(traded[-horizon_days:], traded[-YEAR_DAYS:]),
                # A hole that was seen only once may be days that the export lost.
                "shop_season_share": 1 if lost > MOST_IN_HOLES else _season_share(days, horizon_days),
                "shop_open_share": max(1 - closed, 0) if closed > MOST_IN_HOLES else 1,
            }
        )
    return {name: [float(one[name]) for one in values] for name in values[0]}


def _season_share(daily: np.ndarray, horizon_days: int) -> float:
    """A growing shop had fewer buyers a year ago in any season, which is allowed for. 1 until the log can show that."""
    compared = min(len(daily) - YEAR_DAYS, YEAR_DAYS)
    if compared < FEWEST_COMPARED_DAYS:
        return 1.0
    growth = _share_of_usual(daily[-compared:], daily[:-YEAR_DAYS][-compared:])
    year = daily[-YEAR_DAYS:]
    return _share_of_usual(year[:horizon_days], year) * max(growth, 1)


def _share_of_usual(days: np.ndarray, year: np.ndarray) -> float:
    """Five more buyers on both sides keep a tiny shop's chance from passing for a season."""
    return float((days.sum() + 5) / (year.sum() / max(len(year), 1) * len(days) + 5))
