"""A made-up export of each platform, through `init` and staging with no edit."""

import tomllib
from collections import Counter

import pytest

from features.errors import InputError
from features.schema import BUY, RETURN
from features.staging.shop.layouts import LAYOUTS, recognise
from features.staging.shop.statuses import REVERSED, no_purchase
from features.staging.shop.suggest import suggest
from tests.staging.conftest import events_of

A, B, C = "ann@example.com", "bob@example.com", "cy@example.com"
SHOPIFY = (
    "Name,Email,Financial Status,Currency,Subtotal,Shipping,Taxes,Total,Discount Amount,Created at,Lineitem quantity,"
    "Lineitem name,Lineitem price,Lineitem sku,Billing Name,Billing Phone,Cancelled at,Refunded Amount,Vendor,"
    "Lineitem discount,Phone"
)
SHOPIFY_ROWS = [
    "#1,Ann@Example.com,paid,EUR,22.00,5.00,2.00,29.00,3.00,2024-01-02 23:30:00 -0500,1,Mug,5.00,M,Ann,,,0.00,V,0.00,",
    "#1,,,,,,,,,2024-01-02 23:30:00 -0500,2,Pot,10.00,,,,,,V,1.00,",
    f"#2,{B},refunded,EUR,5.00,0.00,0.00,5.00,0.00,2024-01-03 10:00:00,1,Mug,5.00,M,Bob,,,5.00,V,0.00,",
    f"#3,{B},paid,EUR,5.00,0.00,0.00,5.00,0.00,2024-01-04 10:00:00,1,Mug,5.00,M,Bob,,2024-01-05,0.00,V,0.00,",
    f"#4,{B},partially_refunded,EUR,30.00,4.00,0.00,34.00,0.00,2024-01-05 10:00:00,3,Pot,10.00,,Bob,,,10.00,V,0.00,",
    "#5,,pending,EUR,5.00,0.00,0.00,5.00,0.00,2024-01-06 10:00:00,1,Mug,5.00,M,Cy,555 0101,,0.00,V,0.00,+15550101",
    "#6,,paid,EUR,0.00,0.00,0.00,0.00,5.00,2024-01-07 10:00:00,1,Mug,5.00,M,Di,555 0102,,0.00,V,0.00,",
]
SHOPIFY_SPEND = {A: 22, B: 20, "+15550101": 5, "555 0102": 0}
ALGOLPLUS = (
    "Order Number,Order Status,Order Date,Email (Billing),Cart Discount Amount,Order Subtotal Amount,"
    "Order Shipping Amount,Order Refund Amount,Order Total Amount,Order Total Tax Amount,SKU,Item #,Item Name,"
    "Quantity (- Refund),Item Cost"
)
ALGOLPLUS_ROWS = [
    f"1,Completed,2024-01-02 10:00,{A},4,40,5,0,44,3,M,1,Mug,2,9",
    f"1,Completed,2024-01-02 10:00,{A},4,40,5,0,44,3,P,2,Pot,1,18",
    f"2,Processing,2024-01-03 10:00,{B},0,30,5,10,35,0,M,1,Mug,2,10",
    f"3,pending,2024-01-04 10:00,{C},0,10,0,0,10,0,M,1,Mug,1,10",
]
EXPORTS = {
    "shopify": ([SHOPIFY, *SHOPIFY_ROWS], SHOPIFY_SPEND),
    "woocommerce-algolplus": ([ALGOLPLUS, *ALGOLPLUS_ROWS], {A: 36, B: 20}),
    "woocommerce-analytics": (
        [
            "Date,Order #,N. Revenue (formatted),Status,Customer,Customer type,Product(s),Items sold,N. Revenue",
            "2024-01-02 10:00:00,7,$35.00,completed,Ann Ash,new,3x Mug,3,30",
            "2024-01-09 10:00:00,7,-$4.00,completed,Ann Ash,new,,0,-4",
            "2024-01-10 10:00:00,8,$9.00,pending,Bob Bay,new,1x Pot,1,9",
            "2024-01-11 10:00:00,9,$9.00,refunded,Cy Cox,new,1x Pot,1,9",
            "2024-01-12 10:00:00,9,-$9.00,refunded,Cy Cox,new,-1x Pot,-1,-9",
        ],
        {"Ann Ash": 26},
    ),
    "woocommerce-webtoffee": (
        [
            "order_id,order_number,order_date,status,shipping_total,shipping_tax_total,tax_total,discount_total,"
            "order_total,order_subtotal,order_currency,customer_id,customer_email,billing_email,line_item_1",
            f"51,1,2024-01-02 10:00:00,completed,5,1,4,2,27.00,20,GBP,0,,{A},name:Mug|quantity:2",
            f"52,2,2024-01-03 10:00:00,pending,0,0,0,0,10.00,10,GBP,7,{B},{B},name:Mug|quantity:1",
            "53,3,2024-01-04 10:00:00,processing,0,0,0,0,10.00,10,GBP,0,,,name:Mug|quantity:1",
        ],
        {A: 18},
    ),
    "amazon": (
        [
            "amazon-order-id\tpurchase-date\tlast-updated-date\torder-status\tbuyer-email\tsku\tquantity\tcurrency\t"
            "item-price\titem-tax\tshipping-price\titem-promotion-discount",
            f"1-1\t2024-01-02T10:00:00+00:00\t2024-01-03T10:00:00+00:00\tShipped\t{A}\tM\t4\tUSD\t40.00\t3\t5\t-6.00",
            f"1-2\t2024-01-03T10:00:00+00:00\t2024-01-03T10:00:00+00:00\tPending\t{B}\tM\t1\tUSD\t10.00\t\t\t",
            f"1-3\t2024-01-04T10:00:00+00:00\t2024-01-05T10:00:00+00:00\tCancelled\t{C}\tM\t0\t\t\t\t\t",
        ],
        {A: 34},
    ),
    "magento": (
        [
            "ID,Purchase Point,Purchase Date,Bill-to Name,Grand Total (Base),Grand Total (Purchased),Status,"
            "Customer Email,Subtotal,Shipping and Handling,Total Refunded",
            f'000000001,Main,"Jan 2, 2024 10:00:00 AM",Ann,$25.00,€23.00,Complete,{A},$22.00,$5.00,$4.00',
            f'000000002,Main,"Jan 3, 2024 10:00:00 AM",Bob,$10.00,$10.00,Closed,{B},$10.00,$0.00,',
            f'000000003,Main,"Jan 4, 2024 10:00:00 AM",Bob,$10.00,$10.00,Pending Payment,{B},$10.00,$0.00,',
            f'000000004,Main,"Jan 5, 2024 10:00:00 AM",Cy,$10.00,$10.00,Pending,{C},$10.00,$0.00,',
        ],
        {A: 16, C: 10},
    ),
    "etsy-items": (
        [
            "Sale Date,Item Name,Buyer,Quantity,Price,Discount Amount,Order Shipping,Item Total,Currency,"
            "Transaction ID,Listing ID,Order ID",
            "01/02/24,Mug,Ann (ann1),2,5.00,3.00,4,10,USD,91,71,1",
            "01/02/24,Pot,Ann (ann1),1,20.00,0.00,0,20,USD,92,72,1",
            "03/04/24,Mug,bob2,1,5.00,0.00,4,5,USD,93,71,2",
        ],
        {"Ann (ann1)": 27, "bob2": 5},
    ),
    "etsy-orders": (
        [
            "Sale Date,Order ID,Buyer User ID,Full Name,Number of Items,Currency,Order Value,Discount Amount,Shipping,"
            "Order Total,Status,Order Net",
            "01/02/24,1,ann1,Ann Ash,3,USD,30.00,3.00,4.00,31.00,,29.50",
            "03/04/24,2,bob2,Bob Bay,1,USD,5.00,0.00,4.00,9.00,Canceled,8.50",
        ],
        {"ann1": 27},
    ),
    "ebay": (
        [
            ",,,,,,,,,",
            "Sales Record Number,Order Number,Buyer Username,Item Number,Quantity,Sold For,Shipping And Handling,"
            "eBay Collected Tax,Total Price,Sale Date,Paid On Date",
            ",,,,,,,,,",
            "1,01-1,ann1,,2,$26.00,$4.00,$2.00,$30.00,Jan-02-24,Jan-02-24",
            "1,01-1,ann1,71,1,$12.00,,,,Jan-02-24,Jan-02-24",
            "1,01-1,ann1,72,1,$14.00,,,,Jan-02-24,Jan-02-24",
            "2,01-2,bob2,71,2,$12.00,$4.00,$1.50,$28.00,Feb-20-24,Feb-21-24",
            "3,01-3,bob2,72,1,$14.00,$4.00,$1.00,$18.00,Feb-21-24,Feb-21-24",
            "4,01-4,cy3,72,1,$14.00,$4.00,$1.00,$18.00,Feb-22-24,",
            "",
            "3,record(s) downloaded,",
            "Seller ID : shop",
        ],
        {"ann1": 26, "bob2": 38},
    ),
    "stripe": (
        [
            "id,Created date (UTC),Amount,Amount Refunded,Currency,Converted Amount,Converted Amount Refunded,"
            "Converted Currency,Fee,Status,Customer ID,Customer Email",
            f"ch_1,2024-01-02 10:00:00,1500,0,jpy,10.00,0.00,usd,0.59,Paid,cus_1,{A}",
            f"ch_2,2024-01-03 10:00:00,20.00,5.00,usd,20.00,5.00,usd,0.88,Paid,cus_2,{A}",
            f"ch_3,2024-01-04 10:00:00,20.00,0.00,usd,20.00,0.00,usd,0.00,Failed,cus_3,{B}",
            f",2024-01-04 11:00:00,20.00,,usd,,,,,requires_payment_method,cus_3,{B}",
            "ch_4,2024-01-05 10:00:00,7.00,0.00,usd,7.00,0.00,usd,0.50,Paid,cus_4,",
        ],
        {A: 25, "cus_4": 7},
    ),
    "square": (
        [
            "Date,Time,Gross Sales,Discounts,Net Sales,Gift Card Sales,Tax,Tip,Partial Refunds,Total Collected,"
            "Transaction ID,Payment ID,Staff Name,Event Type,Location,Customer ID,Customer Name",
            "2024-01-02,10:00:00,$30.00,-$3.00,$27.00,$0.00,$2.00,$1.00,$0.00,$30.00,T1,P1,Sam,Payment,High St,C1,Ann",
            "2024-01-03,10:00:00,$0.00,$0.00,$0.00,$0.00,$0.00,$0.00,-$5.00,-$5.00,T1,P1,Sam,Refund,High St,C1,Ann",
            "2024-01-04,10:00:00,$9.00,$0.00,$9.00,$0.00,$1.00,$0.00,$0.00,$10.00,T2,P2,Sam,Payment,Market,,",
        ],
        {"C1": 22},
    ),
    "paypal": (
        [
            "Date,Name,Type,Status,Currency,Gross,Fee,From Email Address,To Email Address,Transaction ID,"
            "Shipping and Handling Amount,Balance Impact",
            f"01/13/2024,Ann,Express Checkout Payment,Completed,USD,34.00,-1.00,{A},shop@example.com,P1,4.00,Credit",
            f"01/13/2024,Ann,Shopping Cart Item,Completed,USD,30.00,,{A},shop@example.com,P1,,Memo",
            f"01/14/2024,Ann,Payment Refund,Completed,USD,-10.00,0.00,shop@example.com,{A},P2,,Debit",
            "01/15/2024,Ink,Express Checkout Payment,Completed,EUR,-9.00,0.00,shop@example.com,i@example.com,P3,,Debit",
            "01/16/2024,Ink,Payment Refund,Completed,EUR,9.00,0.00,i@example.com,shop@example.com,P4,,Credit",
            "01/17/2024,,General Withdrawal,Completed,USD,-15.00,0.00,shop@example.com,,P5,,Debit",
            f"01/18/2024,Bob,Website Payment,Refunded,USD,8.00,-0.50,{B},shop@example.com,P6,,Credit",
            f"01/19/2024,Bob,Payment Refund,Completed,USD,-8.00,0.00,shop@example.com,{B},P7,,Debit",
        ],
        {A: 20, B: 0},
    ),
    "ga4": (
        [
            "event_date,event_name,user_pseudo_id,user_id,ecommerce.transaction_id,ecommerce.purchase_revenue",
            "20240102,session_start,1.17,,(not set),",
            "20240102,view_item,1.17,,(not set),",
            "20240102,purchase,1.17,,T1,50.5",
            "20240102,purchase,1.17,,T1,50.5",
            "20240103,purchase,2.17,u9,T2,30",
        ],
        {"1.17": 50.5, "u9": 30},
    ),
    "taobao": (
        [
            "订单编号,买家会员名,买家应付货款,买家应付邮费,买家实际支付金额,订单状态,订单创建时间,宝贝标题,退款金额",
            "11,甲,100.00,8.00,88.00,交易成功,2024-01-02 10:00:00,杯子,20.00",
            "12,乙,50.00,0.00,0.00,等待买家付款,2024-01-03 10:00:00,杯子,0.00",
            "13,丙,50.00,0.00,0.00,交易关闭,2024-01-04 10:00:00,杯子,0.00",
        ],
        {"甲": 80},
    ),
    "lightspeed": (
        [
            "Date,Receipt Number,Line Type,Customer Code,Quantity,Subtotal,Sales Tax,Total,Paid,"
            "Register,User,Status,Sku",
            "2024-01-02,1,Sale,K1,2,20,3,23,,Main,sam,CLOSED,",
            "2024-01-02,1,Sale Line,,2,20,3,23,,,,,M",
            "2024-01-02,1,Payment,,,,,,23,,,,",
            "2024-01-03,2,Sale,K2,1,10,1,11,,Main,sam,VOIDED,",
            "2024-01-03,2,Sale Line,,1,10,1,11,,,,,M",
            "2024-01-04,3,Sale,WALKIN,1,10,1,11,,Main,sam,CLOSED,",
            "2024-01-04,3,Sale Line,,1,10,1,11,,,,,M",
        ],
        {"K1": 20},
    ),
    "odoo": (
        [
            "Order Reference,Order Date,Customer,Salesperson,Untaxed Amount,Total,Status",
            "S1,2024-01-02 10:00:00,V Ltd,Sam,100.0,120.0,Sales Order",
            "S2,2024-01-03 10:00:00,Bolt Co,Sam,50.0,60.0,Quotation Sent",
        ],
        {"V Ltd": 100},
    ),
}


def stage_as_suggested(desk, lines):
    return desk.stage(tomllib.loads(suggest(desk.put("orders.csv", *lines)))["events"])


def spend(desk, lines):
    """What each buyer paid, less what they got back."""
    net = Counter()
    for user, action, amount in events_of(stage_as_suggested(desk, lines), "user_id", "action", "amount"):
        if action in (BUY, RETURN):
            net[user] += (amount or 0) * (1 if action == BUY else -1)
    return pytest.approx(dict(net))


def without(lines, *headers):
    rows = [line.split(",") for line in lines]
    return [",".join(cell for header, cell in zip(rows[0], row, strict=True) if header not in headers) for row in rows]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_platforms_export_needs_no_edit(desk, layout):
    lines, expected = EXPORTS[layout]
    assert spend(desk, lines) == expected
    assert suggest(desk.folder).startswith(f"# This is {LAYOUTS[layout].name}.")


@pytest.mark.parametrize(
    ("layout", "dropped"),
    [
        ("shopify", ["Subtotal"]),
        ("shopify", ["Subtotal", "Discount Amount"]),
        ("shopify", ["Lineitem quantity", "Lineitem name", "Lineitem price", "Lineitem discount"]),
        ("woocommerce-algolplus", ["Order Subtotal Amount"]),
        ("woocommerce-algolplus", ["Order Subtotal Amount", "Item Cost"]),
        ("woocommerce-webtoffee", ["order_subtotal"]),
    ],
)
def test_a_trimmed_export_gives_the_same_money(desk, layout, dropped):
    lines, expected = EXPORTS[layout]
    assert spend(desk, without(lines, *dropped)) == expected


def test_stripe_without_a_converted_amount(desk):
    lines = without(EXPORTS["stripe"][0], "Converted Amount")
    assert spend(desk, [lines[0], *lines[2:]]) == {A: 15, "cus_4": 7}
    with pytest.raises(InputError, match="several currencies"):
        spend(desk, lines)


def test_a_renamed_column_is_guessed(desk):
    header = ALGOLPLUS.replace("Order Status", "Stage").replace("Email (Billing)", "Contact")
    assert spend(desk, [header, *(row.replace("pending", "Failed") for row in ALGOLPLUS_ROWS)]) == {A: 36, B: 20}


def test_squares_item_details(desk):
    lines = [
        "Date,Category,Item,Qty,Price Point Name,SKU,Gross Sales,Discounts,Net Sales,Tax,Transaction ID,Customer ID",
        "2024-01-02,Cups,Mug,2.0,Regular,,$10.00,-$1.00,$9.00,$1.00,T1,C1",
        "2024-01-03,Cups,Mug,-1.0,Regular,,-$5.00,$0.50,-$4.50,-$0.50,T1,C1",
    ]
    assert spend(desk, lines) == {"C1": 4.5}


def test_an_orders_money_is_shared_by_its_lines_prices(desk):
    log = stage_as_suggested(desk, [SHOPIFY, *SHOPIFY_ROWS[:2]])
    assert dict(events_of(log, "item_id", "amount")) == pytest.approx({"Mug": 22 * 5 / 24, "Pot": 22 * 19 / 24})


def test_names_stand_in_only_where_there_is_nothing_else(desk):
    lines = without([SHOPIFY, *SHOPIFY_ROWS], "Phone", "Billing Phone")
    assert spend(desk, lines) == {A: 22, B: 20}
    assert 'rows with a "Billing Name" have no customer' in suggest(desk.folder)
    assert spend(desk, without(lines, "Email")) == {"Ann": 22, "Bob": 20, "Cy": 5, "Di": 0}


def test_rounded_phone_numbers_are_left_out_with_a_word(desk):
    rows = [row.replace("+15550101", "1.55501E+11") for row in SHOPIFY_ROWS]
    assert spend(desk, [SHOPIFY, *rows]) == {A: 22, B: 20, "555 0101": 5, "555 0102": 0}
    assert 'rounded the numbers in ["Phone"]' in suggest(desk.folder)


def test_a_ledger_that_does_not_tell_sales_from_spending_has_no_customer(desk):
    toml = suggest(desk.put("paypal.csv", *without(EXPORTS["paypal"][0], "Balance Impact")))
    assert "user" not in tomllib.loads(toml)["events"]
    assert "Balance Impact" in toml


@pytest.mark.parametrize(
    "header",
    [
        "Name,Email,Created at,Total",
        "order_id,customer_id,order_date,status,order_total",
        "Order Number,Order Date,Customer,Item Total",
        "Date,Type,Amount,Balance",
        "Date,Gross Sales,Net Sales,Transaction ID",
    ],
)
def test_common_headers_are_no_platforms(header):
    assert recognise(tuple(header.split(","))) is None


def test_a_status_means_what_its_platform_means():
    shopify, woo, magento, till = (
        no_purchase(EXPORTS[layout][0][0].split(","))
        for layout in ("shopify", "woocommerce-algolplus", "magento", "lightspeed")
    )
    assert "pending" in woo and "pending" not in shopify
    assert "pending" in no_purchase(["amazon-order-id", "purchase-date"]) and "pending" not in magento
    assert "closed" in magento and "closed" not in till and "closed" in REVERSED
    assert not [word for word in (*woo, *magento, *till) if word != word.lower() or "_" in word or "-" in word]
