"""The columns of a visit, and how their values are spelt."""

import re

PAGE_COUNTS = ("Administrative", "Informational", "ProductRelated")
DURATIONS = tuple(f"{kind}_Duration" for kind in PAGE_COUNTS)
NUMBERS = (
    *(column for pair in zip(PAGE_COUNTS, DURATIONS, strict=True) for column in pair),
    *("BounceRates", "ExitRates", "PageValues", "SpecialDay"),
)
CODES = ("OperatingSystems", "Browser", "Region", "TrafficType")
CATEGORIES = ("Month", *CODES, "VisitorType", "Weekend")
COLUMNS = NUMBERS + CATEGORIES
LABEL = "Revenue"
# It derives from completed purchases, so it may be unknown while the visitor is still browsing.
LEAKY_COLUMN = "PageValues"

# No visit has a number this large, and products of two such numbers still fit a float.
LARGEST = 1e12

_MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = tuple(name[:3] for name in _MONTH_NAMES.split())
MONTH_SPELLINGS = {
    spelling: name[:3]
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], f"{name[:3]}.", str(number), f"{number:02}")
} | {"sept": "sep", "sept.": "sep"}
RETURNING = "returning_visitor"


def plain(category: str) -> str:
    """One spelling for `New Visitor` and `new_visitor`, and for `2.0` and `2`. The exported C does the same."""
    lowered = category.encode().lower().decode().replace(" ", "_")
    return re.sub(r"^([0-9]+)\.0+$", r"\1", lowered)
