import polars as pl
import pytest

from features.errors import InputError
from features.schema import BUY, CLICK, RETURN
from features.staging import inspect, read_contacts
from tests.staging.conftest import events_of

PLAIN = {"user": "who", "time": "when"}
ORDERS = PLAIN | {"order": "order", "status": "status", "amount": "amount"}
ORDER_HEADER = "order,who,when,status,amount"


def test_ids_come_back_as_written(desk):
    ids = ["007", "12345678901234567890", "7", "=1+1", "Ann"]
    desk.put("log.csv", "who,when", *(f"{user},2024-01-02" for user in ids))
    log = desk.stage(PLAIN)
    assert events_of(log, "user_id", "merchant_id", "action") == [(user, "shop", BUY) for user in ids]
    assert log.has == {"orders", "names"}


def test_every_row_that_is_no_purchase_is_counted(desk):
    rows = ["a,mug,2,1.5", "a,mug,-1,1.5", ",mug,1,1", "guest,mug,1,1", "a,POST,1,4", "a,mug,0,1"]
    desk.put("log.csv", "when,who,sku,n,price", *(f"2024-01-02,{row}" for row in rows))
    mapping = {"item": "sku", "quantity": "n", "unit_price": "price", "exclude_items": ["POST"]}
    log = desk.stage(PLAIN | mapping | {"anonymous_users": ["Guest"]})
    assert events_of(log, "action", "quantity", "amount") == [(BUY, 2, 3), (RETURN, 1, 1.5)]
    reasons = {"events": 2, "returns": 1, "anonymous": 2, "excluded_item": 1, "zero_quantity": 1}
    assert log.sources[0].counts == {"read": 6, "kept": 6, "rejected": 0} | reasons


def test_actions(desk):
    desk.put("log.csv", "who,when,type", "a,2024-01-02,0", "a,2024-01-02,1.0", "a,2024-01-02,Share")
    mapping = PLAIN | {"action": "type", "actions": {"click": [0], "buy": [1]}}
    with pytest.raises(InputError, match=r"line 4, column 'type': found .*`actions`"):
        desk.stage(mapping)
    mapping["actions"]["ignore"] = ["share"]
    assert events_of(desk.stage(mapping), "action") == [(CLICK,), (BUY,)]


def test_an_order_without_a_date_is_a_bad_row(desk):
    desk.put("log.csv", ORDER_HEADER, "1,a,2024-01-01,paid,1", "2,b,,paid,1")
    with pytest.raises(InputError, match="line 3, column 'when'"):
        desk.stage(ORDERS)
    assert desk.stage(ORDERS, max_bad_rows=1).sources[0].counts == {"read": 2, "kept": 1, "rejected": 1, "events": 1}


def test_users_items_pairs_and_contacts(desk):
    desk.put("log.csv", "who,when,sku,town'); --", "A,2024-01-03,x,", "a,2024-01-02,y,Bath", "a,2024-01-01,y,York")
    users = desk.put("users.csv", "id,sex,age,name", "A,Female,24,Ann", "b,M,50+,", "c,other,,Cy")
    flags = {
        "users": {"path": users, "user": "id", "gender": "sex", "age": "age"},
        "items": {"path": desk.put("items.csv", "code,kind", "x,mugs", "x,mugs"), "item": "code", "category": "kind"},
        "pairs": desk.put("pairs.csv", "who", "B", "a"),
        "campaign": {"columns": ["name", "town'); --"]},
    }
    mapping = PLAIN | {"item": "sku", "lowercase_users": True}
    log = desk.stage(mapping, **flags)
    assert events_of(log, "item_id", "category_id") == [("x", "mugs"), ("y", None), ("y", None)]
    assert log.has == {"item", "category", "profile", "orders", "names"}
    assert pl.read_parquet(log.users).rows() == [("a", 2, 0), ("b", 7, 1), ("c", None, 2)]
    assert pl.read_parquet(log.to_score).rows() == [("b", "shop", 0), ("a", "shop", 1)]
    contacts = read_contacts(desk.settings(mapping, **flags), desk.workers, pl.Series(["z", "a", "a"]))
    assert contacts.columns == ["user_id", "name", "town'); --"]
    assert contacts.rows() == [("z", None, None), ("a", "Ann", "Bath")]
    assert set((desk.out / "cache" / "staged").iterdir()) <= set(log.folders)
    with pytest.raises(InputError, match="'phone'"):
        inspect(desk.settings(mapping, **flags | {"campaign": {"columns": ["phone"]}}))


@pytest.mark.parametrize(
    ("rule", "users", "changed"),
    [
        ({}, ["Bob", "ann@x.org", "ann@x.org"], 1),
        ({"lowercase_users": True}, ["ann@x.org", "ann@x.org", "bob"], 2),
        ({"lowercase_users": False}, ["Ann@X.org", "Bob", "ann@x.org"], None),
    ],
)
def test_addresses_match_in_any_case_unless_told_otherwise(desk, rule, users, changed):
    desk.put("log.csv", "who,when", *(f"{user},2024-01-02" for user in ("Ann@X.org", "ann@x.org", "Bob")))
    log = desk.stage(PLAIN | rule, pairs=desk.put("pairs.csv", "user_id,who", "1,Ann@X.org"))
    assert ([user for (user,) in events_of(log, "user_id")], log.sources[0].counts.get("lowercased")) == (
        users,
        changed,
    )
    assert pl.read_parquet(log.to_score)["user_id"].item() in users


@pytest.mark.parametrize("column", ["quantity", "amount", "unit_price"])
def test_a_number_too_large_for_a_feature_is_a_bad_row(desk, column):
    desk.put("log.csv", "who,when,n", "a,2024-01-02,1", "a,2024-01-02,1e39")
    with pytest.raises(InputError, match=r"line 3, column 'n'.*a number below 1e\+15"):
        desk.stage(PLAIN | {column: "n"})
