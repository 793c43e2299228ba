"""Latent factors of the user-merchant matrix, by truncated SVD."""

from pathlib import Path

import numpy as np
import polars as pl

from features.engine.database import Database, render

FACTORS = 12
# A sample of users with this many cells pins the leading factors down, whatever the log's size.
MOST_CELLS = 300_000
# Below this, a merchant's factors are rounding noise: it shares no customers with the main body of merchants.
FAINTEST = 1e-6


def write_factors(db: Database, matrix: str, path: Path) -> None:
    """Writes a unit vector for each merchant. Models see only their dot products, which no rotation changes."""
    cells = db.row(f"select count(*) as cells from ({render('intermediate/links', thing=matrix)}\n)")["cells"]
    sample = db.frame(render("intermediate/link_sample", thing=matrix), every=cells // MOST_CELLS + 1)
    # Numbered in the order of their ids, so that the matrix is the same however the rows came.
    sample = sample.with_columns(
        user=pl.col("user_id").rank("dense") - 1, merchant=pl.col("merchant_id").rank("dense") - 1
    )
    merchants = sample.unique("merchant").sort("merchant").select("merchant_id")
    vectors = np.zeros((len(merchants), FACTORS))
    if min(len(merchants), sample["user"].n_unique()) > FACTORS + 1:
        vectors = _merchant_vectors(sample["user"].to_numpy(), sample["merchant"].to_numpy())
    lengths = np.linalg.norm(vectors, axis=1)
    factors = pl.DataFrame(
        vectors / np.maximum(lengths, FAINTEST)[:, None], [f"factor_{k}" for k in range(FACTORS)], orient="row"
    )
    merchants.hstack(factors).filter(lengths > FAINTEST).write_parquet(path)


def _merchant_vectors(users: np.ndarray, merchants: np.ndarray) -> np.ndarray:
    # Imported here, so that the recipes without factors start faster.
    from scipy.sparse import csr_array
    from scipy.sparse.linalg import svds

    # Damped by both degrees, so that neither a bot nor a giant merchant takes all the factors.
    weights = np.bincount(users)[users] ** -0.5 * np.bincount(merchants)[merchants] ** -0.25
    matrix = csr_array((weights, (users, merchants)))
    matrix.sort_indices()
    _, strengths, factors = svds(matrix, k=FACTORS, return_singular_vectors="vh", rng=np.random.default_rng(0))
    return factors.T * strengths
