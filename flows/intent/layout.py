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
HINDSIGHT = "PageValues"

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
# The exported C cannot call the table reader, so it is given the reader's spellings. A test holds the two together.
FLAG_SPELLINGS = dict.fromkeys(("1", "true", "t", "yes", "y"), "1") | dict.fromkeys(("0", "false", "f", "no", "n"), "0")
BLANK_SPELLINGS = ("", "na", "n/a", "nan", "nat", "null", "none", "\\n")


def plain(category: str) -> str:
    """One spelling for `New Visitor` and `new_visitor`, and for `2.0` and `2`. The exported C does the same."""
    lowered = category.encode().lower().decode().replace(" ", "_")
    return re.sub(r"^([0-9]+)\.0+$", r"\1", lowered)
