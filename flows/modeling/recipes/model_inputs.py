"""What the full recipe's two models read. It is fitted on training rows and stored as plain numbers."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from xxhash import xxh3_64_intdigest

from features.catalog.drivers import drivers
from features.errors import InputError
from features.table.own_columns import is_number, own_columns
from flows.modeling.recipes.encoding import Encoding
from flows.modeling.recipes.ranker import FitParams
from flows.modeling.rows import Rows

MOST_SCALING_ROWS = 30_000


@dataclass(frozen=True)
class Standardiser:
    """Shortens long tails and brings every column to mean 0 and spread 1. The order within a column is kept."""

    typical: np.ndarray
    means: np.ndarray
    spreads: np.ndarray
    # Of arcsinh. A tree splits at a training value, and in 32 bits that value's last bit depends on the processor.
    # Format 1 has no such field, and its trees were grown on 32.
    bits: int = 32

    @classmethod
    def fit(cls, matrix: np.ndarray) -> "Standardiser":
        moments = []
        for column in matrix.T:
            known = column[~np.isnan(column)].astype(np.float64)
            typical = np.median(np.abs(known[known != 0])) if known.any() else 1.0
            squashed = np.arcsinh(known / typical) if len(known) else np.zeros(1)
            moments.append((typical, squashed.mean(), squashed.std() if np.ptp(squashed) else 1.0))
        typical, means, spreads = np.array(moments).T
        return cls(typical, means, spreads, bits=64)

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        """Works in place, since the matrix is large. Blanks stay NaN."""
        matrix /= self.typical.astype(np.float32)
        np.arcsinh(matrix, out=matrix, dtype=f"float{self.bits}")
        matrix -= self.means.astype(np.float32)
        matrix /= self.spreads.astype(np.float32)
        return matrix


@dataclass(frozen=True)
class Inputs:
    """Turns rows of the table into what the two models read."""

    features: tuple[str, ...]
    encoding: Encoding
    standardiser: Standardiser
    # Samplers that invent rows cannot work with blanks, so their trees never see any.
    fills_blanks: bool

    @classmethod
    def fit(cls, rows: Rows, params: FitParams, *, fills_blanks: bool) -> tuple["Inputs", sparse.csr_array, np.ndarray]:
        """Also gives the groups of these rows, and their rates out of fold."""
        encoding, numbers = Encoding.fit(rows, params.columns.categories), params.columns.numbers
        members = encoding.members(rows)
        rates = encoding.rates_out_of_fold(rows, members, params.seed)
        known = drivers(numbers)
        # Drivers first, so that of two equal columns the driver is kept.
        features = _distinct_features(rows, sorted(numbers, key=lambda name: name not in known))
        if not features and not encoding.keys:
            raise InputError("Every feature is the same for all labelled pairs. Check that the log holds their events.")
        few = rows.evenly_spaced(MOST_SCALING_ROWS)
        standardiser = Standardiser.fit(np.hstack([rows[few].matrix(features), rates[few]]))
        return cls(features, encoding, standardiser, fills_blanks), members, rates

    @property
    def columns(self) -> tuple[str, ...]:
        """Those of a table that it reads."""
        return tuple(dict.fromkeys([*self.features, *self.encoding.keys]))

    def matrix(self, rows: Rows, rates: np.ndarray) -> np.ndarray:
        matrix = self.standardiser(np.hstack([rows.matrix(self.features), rates]))
        return np.nan_to_num(matrix, copy=False) if self.fills_blanks else matrix

    def __call__(self, rows: Rows) -> tuple[np.ndarray, sparse.csr_array]:
        for name in (name for name in own_columns(list(self.features)) if name not in self.encoding.keys):
            if (column := rows.column(name)).count() and not is_number(column):
                raise InputError(f"The model read {name!r} as a number, and this table has a {column.dtype}. Cast it.")
        members = self.encoding.members(rows)
        return self.matrix(rows, self.encoding.rates(members)), members


def _distinct_features(rows: Rows, features: list[str]) -> tuple[str, ...]:
    """Leaves out each feature that is constant, or a copy of an earlier one, in these rows."""
    kept: dict[int, str] = {}
    for name in features:
        values = rows.matrix([name])
        is_blank = np.isnan(values)
        if not is_blank.all() and (is_blank.any() or np.ptp(values)):
            kept.setdefault(xxh3_64_intdigest(values.tobytes()), name)
    return tuple(kept.values())
