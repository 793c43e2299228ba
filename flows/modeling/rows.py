"""Some rows of a feature table, without a copy of their features."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from features.table.own_columns import as_numbers, own_columns

BATCH_ROWS = 100_000


@dataclass(frozen=True)
class Rows:
    table: pl.DataFrame
    numbers: np.ndarray

    @classmethod
    def of(cls, table: pl.DataFrame) -> "Rows":
        return cls(table, np.arange(len(table)))

    @classmethod
    def in_key_order(cls, table: pl.DataFrame) -> "Rows":
        """The same order however the table was built, so that a seed always means the same rows."""
        return cls(table, table.select(pl.arg_sort_by("cutoff", "user_id", "merchant_id")).to_series().to_numpy())

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Rows":
        return Rows(self.table, self.numbers[chosen])

    @cached_property
    def labels(self) -> np.ndarray:
        return self.column("label").to_numpy()

    @cached_property
    def users(self) -> np.ndarray:
        """An integer for each row's user."""
        return self.column("user_id").rank("dense").to_numpy()

    @cached_property
    def cutoffs(self) -> np.ndarray:
        """The number of each row's cutoff, from 0 for the earliest."""
        return np.unique(self.column("cutoff").to_physical().to_numpy(), return_inverse=True)[1]

    @property
    def horizon_days(self) -> int | None:
        """None where the labels are not from the log."""
        cutoff, until = self[:1].frame(["cutoff", "label_until"]).row(0)
        return (until - cutoff).days if until else None

    def mostly_recent(self, most: int, seed: int) -> np.ndarray:
        """Picks at most that many rows at random. A year's age halves a row's chance."""
        days = self.column("cutoff").to_physical().to_numpy()
        draws = np.random.default_rng(seed).random(len(self)) * 2.0 ** ((days.max() - days) / 365)
        return np.sort(np.argsort(draws, kind="stable")[:most])

    def column(self, name: str) -> pl.Series:
        return self.table[name].gather(self.numbers)

    def frame(self, names: Sequence[str]) -> pl.DataFrame:
        return self.table.select(names)[self.numbers]

    def matrix(self, names: Sequence[str]) -> np.ndarray:
        """Blanks become NaN."""
        if not names:
            return np.empty((len(self), 0), np.float32)
        frame = self.frame(names)
        frame = frame.with_columns(as_numbers(frame[name]) for name in own_columns(frame.columns))
        return frame.cast(pl.Float32).to_numpy(order="c", writable=True)

    def spans(self) -> Iterator[slice]:
        return (slice(start, start + BATCH_ROWS) for start in range(0, len(self), BATCH_ROWS))

    def strides(self) -> Iterator[slice]:
        """Batches that each run through all the rows, and so hold both classes in about their overall ratio."""
        step = -(-len(self) // BATCH_ROWS)
        return (slice(start, None, step) for start in range(step))

    def evenly_spaced(self, most: int) -> slice:
        """Picks at most that many rows, evenly."""
        return slice(None, None, -(-len(self) // most))
