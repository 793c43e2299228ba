"""A customer is spelt one way in every file, and `check` shows who was found."""

import json

import polars as pl
import pytest

from features.errors import InputError
from features.staging.describe import describe, summarise
from tests.staging.conftest import events_of

PLAIN = {"user": "who", "time": "when"}
SPELLINGS = {
    "12054": ["12054", "12054.0", "12054.000", "\t12054\u00a0", "\u200b12054.00", '"=""12054"""', "'12054"],
    "007": ["007", "'007"],
    "7": ["7"],
    "#7": ["#7"],
    "5E12": ["5E12"],
    "100000": ["100000", "1e+05"],
    "10.000": ["10.000"],
    "+15550100": ["'+15550100"],
    "o'neil@x.org": ["\ufeffO'Neil@x.org\u2003"],
    "Zoë 1.0": ["Zoë 1.0"],
    None: ["#N/A", "#REF!", "#WERT!", "#N/B", "\\N", "deleted@site.invalid", "NULL", "Guest", "-", "\u00a0", "0.0"],
}


def test_one_spelling_in_the_log_the_users_file_and_pairs(desk):
    written = [cell for cells in SPELLINGS.values() for cell in cells]
    expected = [user for user, cells in SPELLINGS.items() for _ in cells if user]
    desk.put("log.csv", "who,when", *(f"{cell},2024-01-02" for cell in written))
    people = desk.put("people.csv", "who,sex", *(f"{cell},f" for cell in written if cell.strip()))
    users = {"path": people, "user": "who", "gender": "sex"}
    log = desk.stage(PLAIN | {"anonymous_users": [0]}, users=users, pairs=people)
    assert [user for (user,) in events_of(log, "user_id")] == sorted(expected)
    assert pl.read_parquet(log.to_score)["user_id"].to_list() == expected
    assert pl.read_parquet(log.users)["user_id"].to_list() == list(filter(None, SPELLINGS))


@pytest.mark.parametrize("id_type", ["text", "integer"])
@pytest.mark.parametrize("cell", ["7.12346E+12", '"7,12346E+12"', "7.1234567890123e+18", "7.12346E12"])
def test_a_rounded_id_is_refused(desk, id_type, cell):
    desk.put("log.csv", "who,when", "12.0,2024-01-02", "#N/A,2024-01-02", f"{cell},2024-01-02")
    with pytest.raises(InputError, match=r"line 4.*spreadsheet rounds"):
        desk.stage(PLAIN | {"id_type": id_type})
    assert [
        str(user) for (user,) in events_of(desk.stage(PLAIN | {"id_type": id_type}, max_bad_rows=1), "user_id")
    ] == ["12"]


def test_the_first_filled_user_column_counts(desk):
    rows = ["1,Ann@x.org,+1555,2024-01-02", "2,,+1666,2024-01-02", "2,,,2024-01-02", "3,#N/A,+1777,2024-01-02"]
    desk.put("log.csv", "order,mail,phone,when", *rows, "4,,,2024-01-02")
    mapping = {"user": ["mail", "phone"], "time": "when", "order": "order"}
    log = desk.stage(mapping, pairs=desk.put("pairs.csv", "phone,mail", "+1666,", "+1555,ANN@x.org"))
    assert events_of(log, "user_id") == [("+1666",), ("+1666",), ("+1777",), ("ann@x.org",)]
    assert pl.read_parquet(log.to_score)["user_id"].to_list() == ["+1666", "ann@x.org"]


def test_check_counts_orders_and_not_lines(desk):
    rows = ["1,ann,01,paid,5", "1,ann,01,,5", "2,ann,01,baking,10", "3,bob,02,paid,20", "3,bob,09,paid,-4"]
    rows += ["4,,03,paid,1", "4,,03,paid,1", "5,cy,03,Refunded,7", "5,cy,03,,7"]
    desk.put("log.csv", "order,who,when,status,amount", *(row.replace(",0", ",2024-01-0") for row in rows))
    summary = summarise(desk.settings(PLAIN | {name: name for name in ("order", "status", "amount")}))
    expected = {
        "customers": 2,
        "orders": 3,
        "repeat_customers": 1,
        "bought": 40,
        "returned": 4,
        "statuses": {"kept": {"paid": 3, "baking": 1}, "left_out": {"Refunded": 1}},
        "anonymous_share": 1 / 4,
        "largest_customer_share": 2 / 3,
    }
    assert {name: json.loads(json.dumps(summary))[name] for name in expected} == expected
    for words in ("2 have bought, 1 more than once", "largest customer has 66.7%", "25.0% of all", "1 'Refunded'"):
        assert words in describe(summary)
