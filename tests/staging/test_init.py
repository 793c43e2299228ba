"""What `init` makes of a file in no known layout."""

import os
import subprocess
import sys
import tomllib
from datetime import date

import pytest

from features.errors import InputError
from features.staging.shop.suggest import suggest
from tests.staging.test_layouts import A, B, spend

DAY = "2024-01-02"


def mapping(desk, *lines):
    return tomllib.loads(suggest(desk.put("orders.csv", *lines)))["events"]


def test_online_retail_needs_no_edit(desk, real_data):
    log = desk.stage(tomllib.loads(suggest(real_data / "online-retail" / "online_retail.parquet"))["events"])
    assert (log.first_day, log.last_day) == (date(2010, 12, 1), date(2011, 12, 9))
    assert log.has == {"item", "quantity", "amount", "orders", "names"}
    assert (log.sources[0].counts["read"], log.sources[0].counts["anonymous"]) == (541_909, 135_080)


def test_init_says_what_it_cannot_tell(desk):
    toml = suggest(desk.put("log.csv", "Wer,date,event,colour", "a,01/02/2024,like,red"))
    assert set(tomllib.loads(toml)["events"]) == {"path", "time", "action"}
    for words in ('# user = ""  # COULD NOT PLACE', "AMBIGUOUS", '["like"]', 'Could not place: "Wer", "colour"'):
        assert words in toml


@pytest.mark.parametrize(
    "header",
    [
        "Bestellnummer;Kundennummer;Bestelldatum;Menge;Einzelpreis",
        "N° de commande;Code client;Date de commande;Quantité;Prix unitaire",
        "Número de pedido;ID cliente;Fecha;Cantidad;Precio unitario",
        "Pedido;Cliente;Data do pedido;Quantidade;Preço unitário (R$)",
        "订单号;客户编号;下单时间;数量;单价",
        "lines/order/name;lines/order/customer/name;lines/order/date;lines/qty;lines.unit_price",
    ],
)
def test_other_languages_and_paths(desk, header):
    assert spend(desk, [header, "1;k1;31.01.2024;2;2,50", "2;k2;01.02.2024;1;4,00"]) == {"k1": 5, "k2": 4}


def test_addresses_and_dates_are_known_by_their_values(desk):
    events = mapping(desk, "Asiakas,Seller,Pvm,Birthday", f"{A},shop@example.com,{DAY},1980-01-01")
    assert (events["user"], events["time"]) == ("Asiakas", "Pvm")
    assert "time" not in mapping(desk, "Asiakas,Pvm,Toinen", f"{A},{DAY},{DAY}")
    assert '["Pvm", "Toinen"]' in suggest(desk.folder)


@pytest.mark.parametrize(
    ("header", "row", "user"),
    [
        ("User,Customer", "sam,c{n}", "Customer"),
        ("User,Register", "s{tenth},1", None),
        ("User,Note", "s{odd},", None),
        ("User,Note", "u{tenth},", "User"),
        ("user_id,customer_name", "{eighth},n{half}", "customer_name"),
        ("customer_id,user_id", ",{half}", "user_id"),
        ("customer_id,email", "{n},c{half}@example.com", "email"),
        ("customer_id,customer_name", "{n},n{half}", None),
        ("customer_id,customer_name", "{half},n{half}", "customer_id"),
    ],
)
def test_which_column_is_the_customer(desk, header, row, user):
    rows = [row.format(n=n, odd=n % 2, half=n // 2, eighth=n % 8, tenth=n % 10) + f",{DAY}" for n in range(1, 61)]
    assert mapping(desk, f"{header},date", *rows).get("user") == user
    assert user or f'"{header.split(",")[0]}"' in suggest(desk.folder).split("# user =")[0]


def test_guests_and_buyers_by_phone(desk):
    rows = [f"0,{A},", f"0,{B},", "0,,555", "7,,", "0,none@example.com,", f"8,{A},"]
    lines = ["customer_id,email,phone,date,amount", *(f"{row},{DAY},1" for row in rows)]
    assert spend(desk, lines) == {A: 2, B: 1, "555": 1, "7": 1}


def test_only_what_staging_would_miss_is_listed_as_nobody(desk):
    ids = ["Walk-in", "guest", "0", "17850.0", "17850.0"]
    events = mapping(desk, "customer_id,date", *(f"{user},{DAY}" for user in ids))
    assert events["anonymous_users"] == ["walk-in"]
    assert "id_type" not in events


@pytest.mark.parametrize(
    ("header", "cells"),
    [("Item #", ["1", "2", "1"]), ("Item ID", ["1.2E+12", "1.2E+12", "1.3E+12"]), ("SKU", [""] * 3)],
)
def test_line_numbers_rounded_ids_and_blanks_are_no_product(desk, header, cells):
    rows = [f"{order},a,{DAY},{cell},{name}" for order, cell, name in zip("112", cells, "xyy", strict=True)]
    assert mapping(desk, f"order_id,customer,date,{header},Product Name", *rows)["item"] == "Product Name"


def test_a_store_is_no_merchant_unless_the_user_says_so(desk):
    assert "merchant" not in mapping(desk, "customer,date,Store", f"a,{DAY},York")
    assert 'Map "Store" only if' in suggest(desk.folder)
    assert mapping(desk, "customer,date,seller_id", f"a,{DAY},7")["merchant"] == "seller_id"


@pytest.mark.parametrize(
    ("header", "rows", "paid"),
    [
        ("sku,qty,price", ["1,M,1,5", "2,M,3,5"], 20),
        ("sku,qty,price", ["1,M,1,5", "2,M,3,15"], 20),
        ("sku,qty,price,total", ["1,M,2,10,19", "1,P,3,9,19"], 19),
        ("sku,total", ["1,M,30", "1,P,30", "2,M,5"], 35),
        ("sku,total", ["1,M,30", "1,P,", "2,M,5"], 35),
        ("sku,total", ["1,M,10", "1,P,20", "2,M,5"], 35),
        ("sku,total", [f"{n // 2},{'MP'[n % 2]},10" for n in range(10)], 100),
        ("sku,qty,price,total", ["1,M,1,5,5", "1,P,1,5,5"], 10),
        ("sku,qty,price,total", ["1,M,2,5,34", "1,P,1,20,34"], 30),
        ("sku,qty,price,total", ["1,M,2,5,27", "1,P,1,20,27"], 27),
        ("subtotal,discount,shipping,tax,total", ["1,30,3,5,2,34", "2,10,0,5,1,16"], 37),
        ("subtotal,shipping,vat,total", ["1,30,5,2.5,35", "2,10,5,1.5,15"], 40),
        ("shipping,total,refunded amount", ["1,5,35,10", "2,5,15,0"], 30),
        ("qty,price,discount amount", ["1,2,10,3", "2,1,10,0"], 27),
        ("qty,price,discount,amount,total", ["1,2,10,0.1,20,18", "2,1,10,0,10,10"], 28),
        ("qty,unit price,total", ["1,2,10,21", "2,1,10,10.5"], 30),
        ("category,qty,price", ["1,Shoes,3,180.30", "2,Shoes,1,60.10"], 240.4),
        ("Subtotal (inc tax),Subtotal (ex tax),Total (inc tax),Total (ex tax)", ["1,12,10,12,10"], 10),
        ("amount,price", ["1,2,10", "2,1,12.5"], 32.5),
        ("currency,amount,tax_amount_usd,amount_usd", ["1,JPY,1500,1,10", "2,USD,5,1,5"], 15),
        ("type,amount", ["1,Sale,30", "2,Refund,10", "3,Payout,20"], 20),
        ("Belegart,amount", ["1,Rechnung,30", "2,Gutschrift,10"], 20),
        ("order type,amount", ["1,Online,30", "2,Return,-10"], 20),
        ("amount,is_refunded", ["1,30,false", "2,10,true"], 30),
        ("amount,Stand", ["1,30,Bezahlt", "2,10,Storniert"], 30),
        ("amount,status,payment status", ["1,30,Shipped,Paid", "2,9,Cancelled,Paid", "3,9,Shipped,Failed"], 30),
    ],
)
def test_what_was_paid_for_goods(desk, header, rows, paid):
    assert spend(desk, [f"customer,date,order_id,{header}", *(f"a,{DAY},{row}" for row in rows)]) == {"a": paid}


def test_money_that_cannot_be_worked_out_is_left_unmapped(desk):
    events = mapping(desk, "customer,date,qty,price,discount %", f"a,{DAY},2,10,15")
    assert not events.keys() & {"amount", "unit_price", "discount"}
    assert '"price" is before "discount %"' in suggest(desk.folder)
    rows = [f"c{n},{DAY},{sku},{n + 10}" for n in range(9) for sku in "MP"]
    assert "amount" not in mapping(desk, "customer,date,sku,total", *rows)


@pytest.mark.parametrize(
    ("header", "cells", "refusal"),
    [
        ("type", ["Invoice", "Payment"], "actions"),
        ("type", ["", "Return"], "type"),
        ("unit", ["USD", "JPY"], "currenc"),
    ],
)
def test_rows_that_cannot_be_added_up_are_refused(desk, header, cells, refusal):
    events = mapping(desk, f"customer,date,amount,{header}", *(f"a,{DAY},5,{cell}" for cell in cells))
    with pytest.raises(InputError, match=refusal):
        desk.stage(events)


def test_a_folder_is_judged_by_more_than_its_first_file(desk):
    header = "order_id,customer,date,updated_at,status"
    desk.put("1.csv", f"{header},sku", "1,a,01/02/2024,01/02/2024,paid,M")
    desk.put("2.csv", header, "2,a,13/02/2024,14/02/2024,Limbo")
    toml = suggest(desk.folder)
    events = tomllib.loads(toml)["events"]
    assert (events["time_format"], events["updated_at"], events.get("item")) == ("%d/%m/%Y", "updated_at", None)
    assert 'count as purchases: ["Limbo"]' in toml


def test_a_long_export_shows_whether_its_price_is_the_lines(desk):
    rows = [(n % 5 + 3, 10.01 + n) for n in range(30)]
    for key, lines in {"unit_price": rows, "amount": [(units, units * price) for units, price in rows]}.items():
        cells = (f"c{n},{DAY},{units},{price:.2f}" for n, (units, price) in enumerate(lines))
        assert mapping(desk, "customer,date,qty,price", *cells)[key] == "price"


def test_an_unclear_decimal_mark_is_left_to_the_user(desk):
    assert "decimal_mark" not in mapping(desk, "customer,date,amount", f"a,{DAY},15.000", f"a,{DAY},900")
    assert '# decimal_mark = ","' in suggest(desk.folder)


def test_the_file_cannot_write_toml_and_no_customer_is_shown(desk):
    path = desk.put("log.csv", '^x$,email,date,status,"a\x7f{}""\\ b"', f'1,{A},{DAY},"odd\ntimezone = 1",x')
    toml = suggest(path)
    assert set(tomllib.loads(toml)["events"]) == {"path", "user", "time", "status"}
    assert A not in toml


def test_a_file_with_only_a_header_is_refused(desk):
    with pytest.raises(InputError, match="no rows"):
        mapping(desk, "customer_id,order_date,amount")


def test_woocommerces_statuses_under_other_headers(desk):
    rows = [f"{user},{DAY},{status},5" for user, status in (("a", "pending"), ("b", "on-hold"), ("c", "completed"))]
    assert spend(desk, ["customer,date,status,amount", *rows]) == {"b": 5, "c": 5}


def test_a_base_amount_is_no_converted_one(desk):
    lines = "customer,date,base_amount,total,currency", f"a,{DAY},100,90,EUR"
    assert {"amount": "total", "currency": "currency"}.items() <= mapping(desk, *lines).items()


def test_a_column_that_only_some_files_have_is_pointed_out(desk):
    desk.put("1.csv", "customer,date,amount", f"a,{DAY},5")
    desk.put("2.csv", "customer,date,amount,Status", f"b,{DAY},5,cancelled")
    assert 'CHECK: only some of the files have ["Status"]' in suggest(desk.folder)


def test_a_column_of_numbers_is_mapped_despite_a_typographic_minus_or_a_dirty_cell(desk):
    lines = ["customer,date,quantity,unit_price", f"a,{DAY},3,5", f"a,{DAY},\u22121,5"]
    assert spend(desk, lines) == {"a": 10}
    with pytest.raises(InputError, match="line 4, column 'quantity'"):
        spend(desk, [*lines, f"a,{DAY},about 2,5"])


def test_the_toml_is_utf_8_in_any_locale(desk):
    path = desk.put("orders.csv", "客户编号,下单时间", f"a,{DAY}")
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    printed = subprocess.check_output([sys.executable, "-m", "features", "init", path], env=env)
    assert tomllib.loads(printed.decode())["events"]["user"] == "客户编号"
