"""Money is what was paid for goods."""

import pytest

from features.errors import InputError
from features.schema import BUY, RETURN
from tests.staging.conftest import events_of

LINES = {"user": "who", "time": "when", "order": "order", "item": "sku", "quantity": "n"}


@pytest.fixture
def paid(desk):
    """`paid("sku,n,price", "mug,2,5", unit_price="price")` stages one order, and gives each item's money."""

    def paid(header, *rows, **mapping):
        desk.put("log.csv", f"order,who,when,{header}", *(f"1,ann,2024-01-02,{row}" for row in rows))
        events = events_of(desk.stage(LINES | mapping), "item_id", "action", "amount")
        return [(item, round(amount, 6) * {BUY: 1, RETURN: -1}[action]) for item, action, amount in events]

    return paid


@pytest.mark.parametrize("repeated", [True, False])
@pytest.mark.parametrize(
    ("first", "mapping", "mug", "pot"),
    [
        ("20", {"order_total": "x"}, 5, 15),
        ("20", {"order_total": "x", "unit_price": None}, 10, 10),
        ("24", {"order_total": "x", "charges": "post"}, 5, 15),
        ("0", {"order_total": "x"}, 0, 0),
        ("", {"order_total": "x"}, 10, 30),
        ("-8", {"order_discount": "x"}, 8, 24),
        ("99", {"order_discount": "x"}, 0, 0),
        ("-20", {"order_total": "x"}, -5, -15),
    ],
)
def test_an_orders_money_counts_once_and_is_shared_by_price(paid, repeated, first, mapping, mug, pot):
    rows = f"mug,2,5,{first},4", f"pot,1,30,{first * repeated},{'4' * repeated}"
    assert paid("sku,n,price,x,post", *rows, **{"unit_price": "price"} | mapping) == [("mug", mug), ("pot", pot)]


def test_a_lines_own_discount_charges_and_refund(paid):
    mapping = {"amount": "line", "discount": "off", "charges": ["tax"], "refund": "back"}
    rows = "mug,3,30,-6,4,5", "pot,1,10,,,", "tea,1,10,,,10"
    assert paid("sku,n,line,off,tax,back", *rows, **mapping) == [("mug", 20), ("mug", -5), ("pot", 10)]


@pytest.mark.parametrize(
    ("status", "refund", "returns"), [("paid", 20, [5, 15]), ("partially_refunded", 44, [10, 30]), ("paid", 40, None)]
)
def test_an_orders_refund_is_a_return_of_at_most_what_was_paid(desk, status, refund, returns):
    rows = f"1,ann,2024-01-02,{status},10,{refund}", "1,,,,30,", "2,bob,2024-01-03,paid,0,0"
    desk.put("log.csv", "order,who,when,status,amount,back", *rows)
    mapping = {"user": "who", "time": "when", "order": "order", "status": "status", "amount": "amount"}
    ann = [(BUY, 10), (BUY, 30), *((RETURN, amount) for amount in returns)] if returns else []
    assert events_of(desk.stage(mapping | {"order_refund": "back"}), "action", "amount") == [(BUY, 0), *ann]


def test_postage_takes_its_share_and_a_negative_line_is_in_the_total(paid):
    rows = "mug,1,30,35", "POST,1,10,35", "pot,-1,5,35"
    mapping = {"unit_price": "price", "order_total": "total", "exclude_items": ["POST"]}
    assert paid("sku,n,price,total", *rows, **mapping) == [("mug", 30), ("pot", -5)]


def test_without_prices_a_total_is_shared_among_the_lines_that_count(paid):
    rows = "mug,1,30", "pot,1,30", "POST,1,30"
    assert paid("sku,n,total", *rows, order_total="total", exclude_items=["POST"]) == [("mug", 15), ("pot", 15)]


@pytest.mark.parametrize(
    ("status", "counts"),
    [("Pending payment", False), ("wc-pending", False), ("WC-Failed", False), ("pending", True), ("baking", True)],
)
def test_unpaid_orders_are_no_purchases_and_unknown_statuses_are(desk, status, counts):
    desk.put("log.csv", "who,when,state", f"ann,2024-01-02,{status}", "bob,2024-01-02,paid")
    assert len(events_of(desk.stage({"user": "who", "time": "when", "status": "state"}))) == 1 + counts


@pytest.mark.parametrize(
    ("cells", "currency", "rates"),
    [(("10,usd", "1000,JPY"), "code", {"USD": 1, "jpy": 0.01}), (("$10,", "¥1000,"), None, {"$": 1, "¥": 0.01})],
)
def test_several_currencies_need_rates(desk, cells, currency, rates):
    for day, cell in enumerate(cells, 1):
        desk.put(f"{day}.csv", "who,when,amount,code", f"ann,2024-01-0{day},{cell}", f",2024-01-0{day},1,EUR")
    mapping = {"user": "who", "time": "when", "amount": "amount", "currency": currency}
    with pytest.raises(InputError, match="several currencies"):
        desk.stage(mapping)
    with pytest.raises(InputError, match="no rate"):
        desk.stage(mapping | {"rates": dict(list(rates.items())[:1])})
    assert events_of(desk.stage(mapping | {"rates": rates}), "amount") == [(10,), (10,)]


@pytest.mark.parametrize(
    ("shown", "amount"), [(['"12,50"'], 1200), (["12.50"], 1.2), (["12"], None), (["1.5", '"1,5"'], None)]
)
def test_a_file_that_shows_no_decimal_mark_borrows_that_of_the_others(desk, shown, amount):
    desk.put("unclear.csv", "who,when,amount", "ann,2024-01-09,1.200")
    for day, cell in enumerate(shown, 1):
        desk.put(f"{day}.csv", "who,when,amount", f"bob,2024-01-0{day},{cell}")
    mapping = {"user": "who", "time": "when", "amount": "amount"}
    if not amount:
        with pytest.raises(InputError, match="decimal_mark"):
            desk.stage(mapping)
    log = desk.stage(mapping if amount else mapping | {"decimal_mark": ","})
    assert events_of(log, "user_id", "amount")[0] == ("ann", amount or 1200)


@pytest.mark.parametrize("total", [9, 27])
def test_a_cancelled_lines_money_goes_whether_or_not_the_total_still_has_it(paid, total):
    rows = f"mug,1,10,{total},paid", f"pot,1,20,{total},cancelled"
    assert paid("sku,n,price,total,state", *rows, unit_price="price", order_total="total", status="state") == [
        ("mug", 9)
    ]


def test_a_sign_and_its_code_are_one_currency(paid):
    assert paid("sku,n,sum", "mug,1,€5", "pot,1,6 EUR", amount="sum") == [("mug", 5), ("pot", 6)]
