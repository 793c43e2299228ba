import uuid
from dataclasses import replace
from datetime import datetime

import polars as pl
import pytest

from tests.databases.server import running_postgres
from tests.nightly.conftest import opened, shop  # noqa: F401
from tests.nightly.shop import generated_orders

VARIABLE = "SHOP_URL"
MAPPING = """
user = "email"
time = "placed"
order = "number"
item = "sku"
quantity = "quantity"
unit_price = "price"
updated_at = "updated"
"""
FROM_QUERY = f'[events]\ndatabase = "{VARIABLE}"\nquery = "select * from lines; -- all"{MAPPING}'
FROM_FILE = f'[events]\npath = "lines.csv"{MAPPING}'
_FIRST = generated_orders(300, 140).select(
    number="InvoiceNo",
    email=pl.col("CustomerID") + "@example.com",
    placed=pl.col("InvoiceDate").cast(pl.Datetime) + pl.duration(hours=pl.col("InvoiceNo") % 24),
    sku=pl.format("S{}", "StockCode"),
    quantity="Quantity",
    price="UnitPrice",
    street=pl.lit("1 Unread Lane"),
)
# Every third order has a second line.
LINES = pl.concat([_FIRST, _FIRST.gather_every(3).with_columns(sku=pl.lit("GIFT"))]).with_columns(updated="placed")
LAST: datetime = LINES["placed"].max()


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture
def database(postgres, monkeypatch):
    """A new one, with the table `lines`."""
    postgres(f"create database {(name := f'shop_{uuid.uuid4().hex}')}")
    database = replace(postgres, name=name)
    database.load("lines", LINES)
    monkeypatch.setenv(VARIABLE, database.url)
    return database
