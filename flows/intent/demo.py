"""Generated visits in the layout of UCI Online Shoppers. They describe no real person or shop."""

import numpy as np
import polars as pl

from flows.intent.layout import COLUMNS, DURATIONS, LABEL, PAGE_COUNTS

DEMO_VISITS = 12_000
# Each month's share of the visits, and what it adds to the log-odds of a purchase.
SEASON = {
    "Feb": (0.02, -1.5),
    "Mar": (0.15, -0.5),
    "May": (0.27, -0.5),
    "June": (0.02, -0.3),
    "Jul": (0.04, 0.1),
    "Aug": (0.04, 0.1),
    "Sep": (0.04, 0.2),
    "Oct": (0.04, 0.2),
    "Nov": (0.24, 0.9),
    "Dec": (0.14, -0.4),
}
USUAL_PAGES = (1.4, 0.25, 19)
USUAL_SECONDS_A_PAGE = (25, 40, 30)
DISTINCT_CODES = {"OperatingSystems": 8, "Browser": 13, "Region": 9, "TrafficType": 20}


def draw_visits(rows: int = DEMO_VISITS, seed: int = 0) -> pl.DataFrame:
    """About one visit in six ends in a purchase. A hidden interest drives both the browsing and the buying."""
    random = np.random.default_rng(seed)
    interest = random.normal(size=rows)
    visits: dict[str, np.ndarray | pl.Series] = {}
    for count, duration, usual, seconds in zip(PAGE_COUNTS, DURATIONS, USUAL_PAGES, USUAL_SECONDS_A_PAGE, strict=True):
        seen = random.poisson(usual * random.lognormal(0.8 * interest, 0.6))
        visits |= {count: seen, duration: (seen * seconds * random.lognormal(0, 0.7, rows)).round(2)}
    exits = np.minimum(random.lognormal(-3.6 - 0.7 * interest, 0.6), 0.2)
    value = (interest + random.normal(size=rows) > 1.1) * random.lognormal(2.7, 1.1, rows)
    shares, season = np.array(list(SEASON.values())).T
    month = random.choice(len(SEASON), rows, p=shares)
    is_new = random.random(rows) < 0.14
    visits |= {name: np.minimum(random.geometric(0.4, rows), most) for name, most in DISTINCT_CODES.items()}
    visits |= {
        "BounceRates": (exits * random.beta(0.4, 0.9, rows)).round(6),
        "ExitRates": exits.round(6),
        "PageValues": value.round(4),
        "SpecialDay": (random.random(rows) < 0.1) * random.integers(1, 6, rows) / 5,
        "Month": pl.Series(list(SEASON)).gather(month),
        "VisitorType": np.where(is_new, "New_Visitor", "Returning_Visitor"),
        "Weekend": random.random(rows) < 0.23,
    }
    log_odds = -3.6 + 1.25 * np.log1p(value) + (value == 0) * 0.9 * interest + season[month] + 0.6 * is_new
    return pl.DataFrame(visits).select(COLUMNS).with_columns(pl.Series(LABEL, random.logistic(log_odds) > 0))
