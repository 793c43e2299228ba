"""Raw files to feature tables: settings, readers, the SQL gateway, recipes and the demo generator."""

import os
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from features.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from features.settings import Recipe, Sampler

__all__ = ["InputError", "build"]

# Idle XGBoost and BLAS threads spin for long by default. On a busy machine that makes a fit tens of times slower.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")


def build(
    data: str | Path | None = None,
    *,
    config: str | Path | None = None,
    recipe: "Recipe" = "full",
    out: str | Path | None = None,
    as_of: str | date | None = None,
    pairs: str | Path | None = None,
    limit: int | None = None,
    max_bad_rows: int | None = None,
    accept_log: bool | None = None,
    memory: str | int | None = None,
    threads: int | None = None,
    events: dict[str, Any] | None = None,
    users: dict[str, Any] | None = None,
    items: dict[str, Any] | None = None,
    target: dict[str, Any] | None = None,
    outliers: dict[str, Any] | None = None,
    weights: dict[str, float] | None = None,
    features: dict[str, dict[str, str]] | None = None,
    sampler: "Sampler | Sequence[Sampler] | None" = None,
    folds: int | None = None,
    seed: int | None = None,
) -> "pl.DataFrame":
    """The feature table: the labelled rows, then the rows to score, whose `label` is null.

    `data` is a folder of T-mall files, and `config` a TOML file. Any other argument beats the TOML's key or table of
    that name. The last three change nothing here, and let one set of keywords serve `modeling.train` too. Staged files
    and features are cached under `out`.
    """
    arguments = locals().copy()
    # Imported here, so that `--help` need not wait for DuckDB and Polars.
    from features.settings import load_settings
    from features.settings.hints import flags_as_arguments
    from features.table.export import feature_rows

    with flags_as_arguments(), feature_rows(load_settings(**arguments)) as (rows, _):
        return rows.sort("position", "cutoff", "user_id", "merchant_id", nulls_last=True).collect()
