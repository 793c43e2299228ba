"""The live scoring in the user's database."""

import polars as pl

from features.databases.address import Address
from features.databases.connection import transaction
from features.databases.tables import OwnTable
from features.errors import InputError
from features.settings.mapping import Publish
from flows.store.scorings import Scoring, list_table


def publish_tables(target: Publish, scoring: Scoring) -> str:
    """The customers and the lists, in one transaction. Returns what it did, in words."""
    names, address = [list_table(name) for name in scoring.lists], Address.of(target.database)
    if not scoring.is_intact(*(f"{name}.parquet" for name in ("customers", *names))):
        raise InputError(f"{scoring.folder} lacks a table to publish, or has a damaged one. Run `{Scoring.REMEDY}`.")
    customers = scoring.table("customers").with_columns(as_of=scoring.as_of)
    lists = pl.concat(map(_named_list, scoring.lists, map(scoring.table, names)), how="diagonal_relaxed")

    with transaction(address, writes=True) as opened:
        tables = [(OwnTable(opened, target.table), customers), (OwnTable(opened, f"{target.table}_lists"), lists)]
        for table, rows in tables:
            table.claim(rows)
        # A rehearsal in another folder has the same TOML.
        if scoring.settings.as_of and (published := tables[0][0].as_of()) > scoring.as_of:
            return f"{target.table} keeps its later rows, which are as of {published}."
        for table, rows in tables:
            table.replace_rows(rows)
    return f"Published {len(customers):,} rows to {target.table}, and {len(lists):,} to {target.table}_lists."


def _named_list(campaign: str, rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.rename({"campaign": "campaign_profile"}, strict=False)
    return rows.select(pl.repeat(campaign, pl.len()).alias("campaign"), pl.all())
