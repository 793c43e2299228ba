"""Each order counts once, in its newest version, whichever files it comes in."""

import os
import random
from collections import Counter
from datetime import date, timedelta
from itertools import pairwise

import pytest

from features.schema import BUY, RETURN
from features.staging.buyers import count_orders
from tests.staging.conftest import events_of

ORDERS = {"user": "who", "time": "when", "order": "order", "status": "status", "amount": "amount"}
PLAIN = {"user": "who", "time": "when", "amount": "amount"}
HEADER = "order,who,when,status,amount"


def money(log):
    """Each customer's purchases, and their returns as negative amounts."""
    rows = events_of(log, "user_id", "action", "amount")
    return [(user, amount if action == BUY else -amount) for user, action, amount in rows]


@pytest.mark.parametrize("files", [("all.csv", "all.csv"), ("uk.csv", "us.csv")])
def test_a_number_may_be_used_again(desk, files):
    first = ["1,ann,2023-01-05,paid,1", "1,,,,2", "2,bob,2023-01-06,cancelled,3", "3,cy,2023-01-07,paid,4"]
    second = [
        "1,di,2024-01-05,refunded,5",
        "1,,,,6",
        "2,bob,2024-01-06,,7",
        "3,,2024-01-07,paid,8",
        "3,ed,2023-01-07,paid,9",
    ]
    desk.put(files[0], HEADER, *first)
    desk.put(files[1], HEADER, *first * (files[0] == files[1]), *second)
    assert money(desk.stage(ORDERS)) == [("ann", 1), ("ann", 2), ("bob", 7), ("cy", 4), ("ed", 9)]


@pytest.mark.parametrize("when", ["2024-01-01", "2024-01-09"])
@pytest.mark.parametrize("status", ["paid", "refunded", ""])
def test_a_later_refund_is_a_return_beside_its_purchase(desk, when, status):
    desk.put("a.csv", HEADER, "1,ann,2024-01-01,paid,100", "2,bob,2024-01-01,refunded,50")
    for again in ("b.csv", "c.csv"):
        desk.put(again, HEADER, f"1,ann,{when},{status},-20", f"2,bob,{when},{status},-50", f"3,{again},2024-01-10,,1")
    assert money(desk.stage(ORDERS))[:3] == [("ann", 100), ("ann", -20), ("b.csv", 1)]


def test_a_later_row_changes_nothing_earlier(desk):
    rows = [",,,,", "1,,2024-01-01,,5", "2,ann,2024-01-01,,6"]
    desk.put("a.csv", HEADER, *rows, "1,bob,2024-02-01,paid,7", "2,ann,2024-02-01,cancelled,6")
    assert money(desk.stage(ORDERS)) == [("ann", 6), ("bob", 7)]


@pytest.mark.parametrize(
    ("old", "new", "new_ends"),
    [
        ("orders-31-01-24.csv", "orders-01-02-24.csv", "04"),
        ("31-01-2024_10-30.csv", "01-02-2024_09-15.csv", "04"),
        ("jan.csv", "feb.csv", "04"),
        ("x_10.csv", "x_9.csv", "04"),
        ("export-204511.csv", "export-204587.csv", "03"),
        ("orders-2024-01-31.csv", "fixes-20240201.csv", "01"),
        ("2024-02-01T09-00.csv", "2024-02-01T10-00.csv", "01"),
        ("2024-1-9/orders.csv", "2024-1-10/orders.csv", "01"),
        ("history.csv", "2024_02.csv", "01"),
        ("export.csv", "export (1).csv", "03"),
    ],
)
def test_a_newer_file_replaces_an_orders_lines(desk, old, new, new_ends):
    desk.put(new, HEADER, "9,z,2024-01-01,paid,9", "2,b,2024-01-01,paid,5", f"4,d,2024-01-{new_ends},paid,4")
    desk.put(old, HEADER, *["2,b,2024-01-01,paid,2"] * 2, "3,c,2024-01-03,paid,3")
    log = desk.stage(ORDERS | {"path": desk.folder / "**/*.csv"})
    assert money(log) == [("b", 5), ("c", 3), ("d", 4), ("z", 9)]
    [counts] = [source.counts for source in log.sources if source.path == desk.folder / old]
    assert (counts["superseded"], counts["events"]) == (2, 1)


@pytest.mark.parametrize(("one", "other", "counts"), [("paid", "Refunded", 0), ("failed", "paid", 1)])
@pytest.mark.parametrize("saved_last", ["a.csv", "b.csv"])
def test_an_orders_progress_tells_what_the_files_cannot(desk, one, other, counts, saved_last):
    for name, status in (("a.csv", one), ("b.csv", other)):
        path = desk.put(name, HEADER, f"1,ann,2024-01-01,{status},5", "2,bob,2024-01-02,paid,1")
        os.utime(path, (0, 100 * (name == saved_last)))
    assert money(desk.stage(ORDERS)) == [("ann", 5)] * counts + [("bob", 1)]


def test_cancelled_beats_paid_unless_updated_at_says_otherwise(desk):
    desk.put("2024-01-05.csv", f"{HEADER},changed", "1,ann,2024-01-01,cancelled,5,2024-01-02 09:00")
    rows = ["1,ann,2024-01-01,paid,6,2024-01-02 10:00", "2,bob,2024-01-01,paid,1,2024-01-01 10:00"]
    desk.put("2024-01-04.csv", f"{HEADER},changed", *rows, "2,bob,2024-01-01,paid,2,2024-01-03 10:00")
    assert money(desk.stage(ORDERS)) == [("bob", 1), ("bob", 2)]
    assert money(desk.stage(ORDERS | {"updated_at": "changed"})) == [("ann", 6), ("bob", 2)]


@pytest.mark.parametrize(
    ("again", "orders"), [("2024-01-01 10:00", 1), ("2024-01-01", 1), ("2024-01-01 15:00:00", 2), ("2024-01-02", 2)]
)
def test_an_order_is_its_number_customer_and_time(desk, again, orders):
    desk.put("a.csv", HEADER, "1,ann,2024-01-01 10:00:30,paid,5")
    desk.put("b.csv", HEADER, f"1.0,ann,{again},paid,5")
    assert money(desk.stage(ORDERS)) == [("ann", 5)] * orders


@pytest.mark.parametrize("days", [("01", "03"), ("03", "01")], ids=["oldest first", "newest first"])
@pytest.mark.parametrize("rest", ["paid,12", ","])
def test_an_order_cut_by_the_end_of_a_file_is_whole(desk, days, rest):
    header = "order,who,when,status,total,amount"
    desk.put("part-1.csv", header, f"1,ann,2024-01-{days[0]},paid,1,1", "2,bob,2024-01-02,paid,12,18")
    desk.put("part-2.csv", header, f"2,bob,2024-01-02,{rest},6", f"3,cy,2024-01-{days[1]},paid,1,1")
    assert money(desk.stage(ORDERS | {"order_total": "total"})) == [("ann", 1), ("bob", 3), ("bob", 9), ("cy", 1)]


@pytest.mark.parametrize(("line", "amounts"), [("paid,5", [5]), ("shipped,7", [7])])
def test_a_shared_line_or_another_status_is_no_cut(desk, line, amounts):
    desk.put("a.csv", HEADER, "2,bob,2024-01-02,paid,4", "2,bob,2024-01-02,paid,5")
    desk.put("b.csv", HEADER, f"2,bob,2024-01-02,{line}", "3,,2024-01-03,paid,1")
    assert [amount for _, amount in money(desk.stage(ORDERS))] == amounts


@pytest.mark.parametrize(
    ("second", "events"),
    [
        (["bob,2024-01-30,7"] * 2, 4),
        (["bob,2024-01-30,7", "cy,2024-01-30,1"], 6),
        (["bob,2024-01-30,7"] * 2 + ["cy,2024-01-30,1"], 5),
        (["bob,2024-01-30,7"], 4),
        (["bob,2024-01-30 09:00,7"], 5),
    ],
)
def test_without_numbers_a_day_counts_once_where_one_file_holds_all_of_the_others(desk, second, events):
    desk.put("january.csv", "who,when,amount", "ann,2024-01-05,5", *["bob,2024-01-30,7"] * 2)
    desk.put("lately.csv", "who,when,amount", *second, "di,2024-02-10,5")
    assert len(events_of(desk.stage(PLAIN))) == events


@pytest.mark.parametrize("seed", range(6))
def test_any_exports_of_one_shop_give_its_orders(desk, seed):
    rng, start, lines = random.Random(seed), date(2024, 1, 1), []
    for number in range(120):
        day, user, amounts = start + timedelta(number // 4), f"u{rng.randrange(9)}", rng.sample(range(1, 99), 3)
        lines += [(number % 50, user, day, amount) for amount in amounts[: rng.randint(1, 3)]]
    cuts = [0, *sorted(rng.sample(range(1, len(lines)), 3)), len(lines)]
    exports = [lines[first:last] for first, last in pairwise(cuts)] if seed % 2 else []
    exports = exports or [[line for line in lines if 0 <= end - line[2].day < 12] for end in range(5, 40, 4)]
    for number, rows in enumerate(exports):
        desk.put(f"export-{number}.csv", HEADER, *(f"{n},{user},{day},paid,{amount}" for n, user, day, amount in rows))
    for mapping in (ORDERS, PLAIN):
        assert Counter(events_of(desk.stage(mapping), "user_id", "day", "amount")) == Counter(one[1:] for one in lines)


def test_other_kinds_of_row_lend_their_blanks_and_are_no_events(desk):
    rows = [
        "1,ann,2024-01-01,paid,9,Sale",
        "1,,,,4,Line",
        "1,,,,5,LINE",
        "1,,,,,Payment",
        "2,bob,2024-01-01,voided,1,Sale",
    ]
    desk.put(
        "till.csv", f"{HEADER},kind", *rows, "2,bob,2024-01-01,,1,Line", "3,cy,2024-01-02,,-2,Credit", ",,,,,Total"
    )
    log = desk.stage(ORDERS | {"keep_rows": [{"kind": "line"}, {"kind": ["credit"], "who": "cy"}]})
    assert events_of(log, "user_id", "action", "amount") == [("ann", BUY, 4), ("ann", BUY, 5), ("cy", RETURN, 2)]
    assert log.sources[0].counts["not_kept"] == 4


def test_a_large_files_lines_keep_their_order(desk):
    """A line without a time continues the one above it, however many threads read the file."""
    rows = (f"1,u{n},{date(2000, 1, 1) + timedelta(n % 5000)},,{n},{'x' * 900}\n1,,,,{n}," for n in range(60_000))
    desk.put("log.csv", f"{HEADER},note", *rows)
    events = events_of(desk.stage(ORDERS | {"cancelled": "status"}), "user_id", "amount")
    assert len(events) == 120_000 and all(user == f"u{amount:.0f}" for user, amount in events)


@pytest.mark.parametrize("item", [{"item": "sku"}, {}])
def test_lines_that_each_have_their_own_update_are_one_version(desk, item):
    mug, status = "1,ann,2024-01-01,paid,1,2024-01-01 10:00:01,mug", "shipped" if item else "paid"
    desk.put("a.csv", f"{HEADER},changed,sku", mug, f"1,ann,2024-01-01,{status},2,2024-01-01 10:00:02,pot")
    assert money(desk.stage(ORDERS | {"updated_at": "changed"} | item)) == [("ann", 1), ("ann", 2)]
    desk.put("b.csv", f"{HEADER},changed,sku", mug, f"1,ann,2024-01-01,{status},3,2024-01-01 10:00:03,pot")
    assert money(desk.stage(ORDERS | {"updated_at": "changed"} | item)) == [("ann", 1), ("ann", 3)]


def test_a_line_may_be_cancelled_alone(desk):
    rows = ["1,ann,2024-01-01,no,1", "1,ann,2024-01-01,yes,2", "2,bob,2024-01-01,yes,3", "2,bob,2024-01-01,,4"]
    desk.put("a.csv", HEADER, *rows)
    assert money(desk.stage(ORDERS | {"status": None, "cancelled": "status"})) == [("ann", 1)]


@pytest.mark.parametrize("number", ["N/A", "(not set)", "5.12346E+12"])
def test_a_placeholder_or_a_rounded_number_joins_no_orders(desk, number):
    desk.put("a.csv", HEADER, *(f"{number},ann,2024-01-01 {hour}:00,paid,10" for hour in (10, 17)))
    assert money(desk.stage(ORDERS | {"amount": None, "order_total": "amount"})) == [("ann", 10)] * 2


@pytest.mark.parametrize(
    ("old", "new", "amounts"),
    [
        (["ann,10:00,paid,100,x"], ["deleted@site.invalid,10:00,refunded,100,x"], []),
        (["ann,10:00,paid,100,x"], [",11:00,refunded,100,x"], [100]),
        (["ann,,paid,100,x"], [",,,8,y"], [8, 100]),
        (["ann,,paid,100,x"], ["ann,,paid,80,x"], [80]),
        (["ann,,paid,100,x", "ann,,paid,-30,x"], ["ann,,paid,-30,x"], [100, -30]),
    ],
    ids=["erased", "another's", "cut", "edited", "refund again"],
)
def test_an_order_at_the_edge_of_two_files(desk, old, new, amounts):
    for name, rows in (("2024-01-05.csv", old), ("2024-01-06.csv", new)):
        desk.put(name, f"{HEADER},sku", *("1," + row.replace(",", ",2024-01-02 ", 1) for row in rows))
    desk.put("2024-01-07.csv", f"{HEADER},sku", "2,zed,2024-01-03,paid,1,x")
    assert money(desk.stage(ORDERS | {"item": "sku"})) == [*(("ann", amount) for amount in amounts), ("zed", 1)]


@pytest.mark.parametrize(("later", "amounts"), [("09:02", [5, 5]), ("17:00", [10, 10])])
def test_only_a_long_pause_makes_two_orders_of_one_number_customer_and_day(desk, later, amounts):
    desk.put("a.csv", HEADER, "1,ann,2024-01-01 09:00,paid,10", f"001,ann,2024-01-01 {later},paid,10")
    log = desk.stage(ORDERS | {"amount": None, "order_total": "amount"})
    assert ([amount for _, amount in money(log)], count_orders(log, desk.workers).orders) == (
        amounts,
        sum(amounts) / 10,
    )


def test_a_negative_row_that_is_called_a_return_is_one(desk):
    desk.put("a.csv", HEADER, "1,ann,2024-01-01,paid,10", "2,ann,2024-01-02,Returned,-4", "3,bob,2024-01-02,Returned,4")
    assert money(desk.stage(ORDERS)) == [("ann", 10), ("ann", -4)]
