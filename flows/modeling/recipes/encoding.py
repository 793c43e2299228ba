"""What a pair belongs to, such as its merchant or a category of the user's, and smoothed target encodings of that."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from features.catalog.encoded import CATEGORY_MIX, ENCODED
from flows.modeling.rows import Rows

# A rate starts from this many imaginary rows at the base rate.
PRIOR_ROWS = 30
FOLDS = 10
_MIX = pl.Struct({"id": pl.List(pl.String), "share": pl.List(pl.Float64)})


@dataclass(frozen=True)
class Encoding:
    """`groups` has a row for each `key` (a column of the table) and `id` seen in fitting, with its `excess` rate."""

    groups: pl.DataFrame
    base_rate: float

    @classmethod
    def fit(cls, rows: Rows, keys: Iterable[str]) -> "Encoding":
        seen = [pl.DataFrame(schema={"key": pl.String, "id": pl.String})]
        for key in keys:
            if len(values := _ids(rows, key).drop_nulls().unique()) > 1:
                seen.append(_groups_of(values).select(key=pl.lit(key), id="id").unique().sort("id"))
        blank = cls(pl.concat(seen), float(rows.labels.mean()))
        excess = blank._excess(blank.members(rows), rows.labels)
        return cls(blank.groups.with_columns(excess=excess), blank.base_rate)

    @cached_property
    def keys(self) -> list[str]:
        return self.groups["key"].unique(maintain_order=True).to_list()

    def members(self, rows: Rows) -> sparse.csr_array:
        """The share with which each row belongs to each group. An id never seen belongs to none."""
        members = sparse.csr_array((len(rows), len(self.groups)))
        for key in self.keys:
            column = _ids(rows, key)
            values = column.drop_nulls().unique()
            known = _groups_of(values).join(self.groups.with_row_index("group").filter(key=key), on="id")
            cells = (known["share"].to_numpy(), (known["value"].to_numpy(), known["group"].to_numpy()))
            # The last row stays empty, for blanks.
            by_value = sparse.csr_array(cells, shape=(len(values) + 1, len(self.groups)))
            numbered = values.to_frame("id").with_row_index("value")
            value = column.to_frame("id").join(numbered, on="id", how="left", maintain_order="left")["value"]
            members += by_value[value.fill_null(len(values)).to_numpy()]
        members.sort_indices()
        return members

    def rates(self, members: sparse.csr_array) -> np.ndarray:
        """One column for each key."""
        return self.base_rate + self.by_key(members, self.groups["excess"].to_numpy())

    def rates_out_of_fold(self, rows: Rows, members: sparse.csr_array, seed: int) -> np.ndarray:
        """For the rows that it was fitted on: no row's rate holds a label of its own user."""
        fold = np.random.default_rng(seed).integers(FOLDS, size=rows.users.max() + 1)[rows.users]
        rates = np.empty((len(rows), len(self.keys)), np.float32)
        for inside in (fold == number for number in range(FOLDS)):
            rates[inside] = self.by_key(members[inside], self._excess(members, rows.labels, ~inside))
        return self.base_rate + rates

    def by_key(self, members: sparse.csr_array, of_groups: np.ndarray) -> np.ndarray:
        """Sums a number for each group into one column for each key."""
        sums = np.empty((members.shape[0], len(self.keys)), np.float32)
        for column, key in enumerate(self.keys):
            sums[:, column] = members @ (of_groups * (self.groups["key"] == key).to_numpy())
        return sums

    def _excess(self, members: sparse.csr_array, labels: np.ndarray, counted: np.ndarray | None = None) -> np.ndarray:
        weights = np.ones(len(labels)) if counted is None else counted.astype(float)
        return (weights * (labels - self.base_rate)) @ members / (weights @ members + PRIOR_ROWS)


def _ids(rows: Rows, key: str) -> pl.Series:
    """In a column of the user's, a blank is a value of its own: no discount code tells as much as any."""
    return rows.column(key) if key in ENCODED else rows.column(key).cast(pl.String).fill_null("")


def _groups_of(values: pl.Series) -> pl.DataFrame:
    """`value, id, share`: the groups that each of some distinct values stands for."""
    text = values.cast(pl.String)
    if values.name != CATEGORY_MIX.name:
        return pl.DataFrame({"id": text}).with_columns(share=1.0).with_row_index("value")
    return text.str.json_decode(_MIX).struct.unnest().with_row_index("value").explode("id", "share")
