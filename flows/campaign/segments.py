"""One plain word for where each pair stands."""

import polars as pl

LOYAL_PURCHASE_DAYS, GRACE_DAYS = 4, 7
LAPSED_GAPS, LAPSED_HORIZONS = 3, 2
_DAYS, _SILENT, _GAP = pl.col("purchase_days"), pl.col("silent_days"), pl.col("usual_gap_days")
# Overdue by their own rhythm, and likelier to stay away than to come back.
IS_DRIFTING = ((_SILENT > _GAP + GRACE_DAYS) & (pl.col("prob") <= 0.5)).fill_null(False)
# In the order of a report.
SEGMENTS = {
    "loyal": "bought on four days or more, and keeps buying",
    "repeat": "bought on two or three days, and is not overdue",
    "new": "bought once, lately",
    "slipping": "is overdue, and less likely than not to come back",
    "lapsed": "is overdue, unlikely to come back, and long silent",
    "one_off": "bought once, a while ago",
    "prospect": "has never bought",
}


def segment(horizon_days: int) -> pl.Expr:
    """For the rows of `score_table`."""
    is_long_silent = (_SILENT > LAPSED_GAPS * _GAP) & (LAPSED_HORIZONS * horizon_days < _SILENT)
    first_that_holds = {
        "prospect": _DAYS == 0,
        "new": (_DAYS == 1) & (horizon_days > _SILENT),
        "one_off": _DAYS == 1,
        "lapsed": IS_DRIFTING & is_long_silent,
        "slipping": IS_DRIFTING,
        "loyal": _DAYS >= LOYAL_PURCHASE_DAYS,
        "repeat": pl.lit(True),
    }
    return pl.coalesce(pl.when(holds).then(pl.lit(name)) for name, holds in first_that_holds.items())
