import tomllib
from datetime import date

import polars as pl
import pytest

from features.errors import InputError
from features.schema import BUY, CLICK, RETURN
from features.staging import inspect, read_contacts
from features.staging.shop.suggest import suggest
from tests.staging.conftest import events_of

PLAIN = {"user": "who", "time": "when"}
ORDERS = PLAIN | {"order": "order", "status": "status", "amount": "amount"}
ORDER_HEADER = "order,who,when,status,amount"


def suggested(path):
    return tomllib.loads(suggest(path))["events"]


def test_ids_come_back_as_written(desk):
    ids = ["007", "12345678901234567890", "7", "=1+1", "Ann", "NA"]
    desk.put("log.csv", "who,when", *(f"{user},2024-01-02" for user in ids))
    log = desk.stage(PLAIN)
    assert events_of(log, "user_id", "merchant_id", "action") == [(user, "shop", BUY) for user in ids]
    assert log.has == frozenset()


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


def test_a_shopify_export_needs_no_edit(desk):
    path = desk.put(
        "orders_export.csv",
        "Name,Email,Financial Status,Paid at,Total,Created at,Lineitem quantity,Lineitem name,Lineitem price,"
        "Lineitem sku,Cancelled at,Vendor,Id",
        "#1,Ann@Example.com,paid,,25,2024-01-02 23:30:00 -0500,1,Mug,5,M,,Acme,91",
        "#1,,,,,,2,Pot,10,,,Acme,",
        "#2,bob@example.com,refunded,,15,2024-01-03 10:00:00 -0500,1,Mug,5,M,,Acme,92",
        "#2,bob@example.com,,,,2024-01-03 10:00:00 -0500,1,Pot,10,,,Acme,",
        "#3,bob@example.com,paid,,5,2024-01-04 10:00:00 -0500,1,Mug,5,M,2024-01-05 10:00:00 -0500,Acme,93",
    )
    log = desk.stage(suggested(path))
    ann = ("ann@example.com", date(2024, 1, 2))
    assert events_of(log, "user_id", "day", "item_id", "amount") == [(*ann, "Mug", 5), (*ann, "Pot", 20)]
    counts = log.sources[0].counts
    assert (counts["excluded_status"], counts["filled_from_order"], counts["lowercased"]) == (3, 2, 2)


def test_a_woocommerce_total_counts_once(desk):
    path = desk.put(
        "orders.csv",
        "Order Number,Order Status,Order Date,Customer ID,Email (Billing),Order Total Amount,SKU,Quantity",
        "1,wc-completed,2024-01-02 10:00,0,ann@example.com,30,A,1",
        "1,wc-completed,2024-01-02 10:00,0,ann@example.com,30,B,1",
        "1,wc-completed,2024-01-02 10:00,0,ann@example.com,30,POST,1",
        "2,wc-failed,2024-01-03 10:00,7,bob@example.com,9,A,1",
    )
    log = desk.stage(suggested(path) | {"exclude_items": ["POST"]})
    assert events_of(log, "user_id", "amount") == [("ann@example.com", 15)] * 2


def test_init_says_what_it_cannot_tell(desk):
    toml = suggest(desk.put("log.csv", "Kunde,date,event,colour", "a,01/02/2024,like,red"))
    assert set(tomllib.loads(toml)["events"]) == {"path", "time", "action"}
    for words in ('# user = ""  # COULD NOT PLACE', "AMBIGUOUS", '["like"]', 'Could not place: "Kunde", "colour"'):
        assert words in toml


def test_online_retail_needs_no_edit(desk, real_data):
    log = desk.stage(suggested(real_data / "online-retail" / "online_retail.parquet"))
    assert (log.first_day, log.last_day) == (date(2010, 12, 1), date(2011, 12, 9))
    assert log.has == {"item", "quantity", "amount"}
    assert (log.sources[0].counts["read"], log.sources[0].counts["anonymous"]) == (541_909, 135_080)


@pytest.mark.parametrize(("old", "new", "day"), [("x_9.csv", "x_10.csv", "01"), ("jan.csv", "feb.csv", "09")])
def test_the_newest_version_of_an_order_wins(desk, old, new, day):
    desk.put(new, ORDER_HEADER, "1,a,2024-01-01,cancelled,1", "2,b,2024-01-01,paid,5", f"4,d,2024-01-{day},paid,4")
    desk.put(old, ORDER_HEADER, "1,a,2024-01-01,paid,1", *["2,b,2024-01-01,paid,2"] * 2, "3,c,2024-01-03,paid,3")
    log = desk.stage(ORDERS)
    assert events_of(log, "user_id", "amount") == [("b", 5), ("c", 3), ("d", 4)]
    counts = {source.path.name: source.counts for source in log.sources}
    assert (counts[old]["superseded"], counts[old]["events"]) == (3, 1)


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
    assert log.has == {"item", "category", "profile"}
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
