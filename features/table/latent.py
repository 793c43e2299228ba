"""Latent factors of the user-merchant matrix, by truncated SVD."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

from features.engine.database import Database

FACTOR_COLUMNS = [f"factor_{k}" for k in range(12)]
# A sample of users with this many cells pins the leading factors down, whatever the log's size.
MAX_SAMPLE_CELLS = 300_000
# Below this, a merchant's factors are rounding noise: it shares no customers with the main body of merchants.
MIN_NORM = 1e-6


def write_factors(db: Database, sample: str, path: Path, cutoffs: Sequence[date]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    pl.concat(_factors(db.frame(sample, cutoff=day)).with_columns(cutoff=day) for day in cutoffs).write_parquet(path)


def _factors(cells: pl.DataFrame) -> pl.DataFrame:
    """A unit vector for each merchant. Models see only their dot products, which no rotation changes."""
    # Numbered in the order of their names, so that the matrix is the same however the rows came.
    users, merchants = ((cells[name].rank("dense") - 1).to_numpy() for name in ("user_name", "merchant_name"))
    ids, rank = cells.unique("merchant_id").sort("merchant_name").select("merchant_id"), len(FACTOR_COLUMNS)
    vectors = np.zeros((len(ids), rank))
    if min(len(ids), cells["user_name"].n_unique()) > rank + 1:
        # Imported here, so that a build without factors starts faster.
        import scipy.sparse.linalg

        # Damped by both degrees, so that neither a bot nor a giant merchant takes all the factors.
        weights = np.bincount(users)[users] ** -0.5 * np.bincount(merchants)[merchants] ** -0.25
        matrix = scipy.sparse.csr_array((weights, (users, merchants))).sorted_indices()
        _, singular_values, right = scipy.sparse.linalg.svds(matrix, rank, return_singular_vectors="vh", rng=0)
        vectors = right.T * singular_values
    norms = np.linalg.norm(vectors, axis=1)
    factors = pl.DataFrame(vectors / np.maximum(norms, MIN_NORM)[:, None], FACTOR_COLUMNS, orient="row")
    return ids.hstack(factors).filter(norms > MIN_NORM)
