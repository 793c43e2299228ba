"""The columns of T-mall's files, in format 1 and format 2."""

from dataclasses import replace
from datetime import date, timedelta

from features.reading import Column

YEAR = 2014
_DAYS = {day.month * 100 + day.day: day for day in (date(YEAR, 1, 1) + timedelta(n) for n in range(365))}
# Bound as $calendar: the day of each mmdd, or NULL. Looking one up is much faster than building a date.
CALENDAR = [_DAYS.get(mmdd) for mmdd in range(1, 1232)]

USER = Column("user_id", "integer")
MERCHANT = Column("merchant_id", "integer", ("merchant_id", "seller_id"))
LABEL = Column("label", "flag", expected="a label of 0 or 1")
PROFILE = (
    Column("age_range", "integer", blank_ok=True, check="age_range between 0 and 8", expected="a code from 0 to 8"),
    Column("gender", "integer", blank_ok=True, check="gender between 0 and 2", expected="a code from 0 to 2"),
)

LOG = (
    USER,
    Column("item_id", "integer"),
    Column("category_id", "integer", ("cat_id", "category_id")),
    MERCHANT,
    Column("brand_id", "integer", blank_ok=True),
    Column(
        "action",
        "integer",
        ("action_type", "action"),
        check="action between 0 and 3",
        expected="an action of 0 (click), 1 (cart), 2 (purchase) or 3 (favourite)",
    ),
)
TIME_STAMP = Column(
    "time_stamp",
    "integer",
    check="time_stamp > 0 and $calendar[time_stamp] is not null",
    expected=f"a day of {YEAR} as mmdd, such as 0829",
)
MONTH_AND_DAY = (
    Column("month", "integer", check="month between 1 and 12", expected="a month from 1 to 12"),
    Column(
        "day",
        "integer",
        check="day between 1 and 31 and $calendar[try(month * 100 + day)] is not null",
        expected="a day of that month",
    ),
)
COLUMNS = {
    "events": (*LOG, TIME_STAMP),
    "users": (USER, *PROFILE),
    "labels": (USER, MERCHANT, LABEL),
    "pairs": (USER, MERCHANT),
}

_ID = r"\d{1,18}(\.0)?"
_MMDD = r"((0?[1-9]|1[0-2])(0[1-9]|1\d|2[0-8])|(0?[13-9]|1[0-2])(29|30)|(0?[13578]|1[02])31)(\.0)?"
_RECORD = rf"{_ID}:{_ID}:({_ID})?:{_MMDD}:[0-3](\.0)?"
# The bytes of one record of an activity log, roughly.
RECORD_BYTES = 23
FORMAT_2 = (
    USER,
    MERCHANT,
    *PROFILE,
    Column("label", "integer", blank_ok=True, check="label between -1 and 1", expected="a label of 1, 0, -1 or none"),
    Column(
        "activity_log",
        "text",
        blank_ok=True,
        check=f"regexp_full_match(activity_log, '{_RECORD}(#{_RECORD})*#?')",
        expected="records of item_id:category_id:brand_id:mmdd:action_type, joined by #",
    ),
)
FORMAT_2_TEST = tuple(replace(column, required=column.name != "label") for column in FORMAT_2)
