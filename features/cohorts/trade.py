"""How the whole shop was trading at each cutoff. The level of the forecasts follows it."""

from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np

from features.cohorts.cutoffs import YEAR_DAYS, is_in_holes, one_off
from features.staging.gaps import find_holes

FEWEST_COMPARED_DAYS = 7


def trade_at(cutoffs: Sequence[date], buyers: dict[date, int], horizon_days: int) -> dict[str, list[float]]:
    """The values of the catalog's TRADE, one for each cutoff. `buyers` is `Log.buyers`."""
    first_day = min(buyers, default=max(cutoffs))
    daily = np.array([buyers.get(first_day + timedelta(n), 0) for n in range((max(cutoffs) - first_day).days + 1)])
    seen = [daily[: max((cutoff - first_day).days + 1, 0)] for cutoff in cutoffs]
    return {
        "shop_age_days": [float(len(days)) for days in seen],
        "shop_buy_days_365d": [float(days[-365:].sum()) for days in seen],
        "shop_recent_share": [_share_of_usual(days[-horizon_days:], days[-YEAR_DAYS:]) for days in seen],
        "shop_season_share": [
            1.0 if _was_lost(cutoff, buyers, horizon_days) else _season_share(days, horizon_days)
            for cutoff, days in zip(cutoffs, seen, strict=True)
        ],
    }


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


def _was_lost(cutoff: date, buyers: dict[date, int], horizon_days: int) -> bool:
    return is_in_holes(cutoff - timedelta(YEAR_DAYS), horizon_days, one_off(find_holes(buyers, cutoff)))
