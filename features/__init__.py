"""Raw files to feature tables: settings, readers, the SQL gateway, recipes and the demo generator."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from features.errors import InputError

if TYPE_CHECKING:
    import polars as pl

__all__ = ["InputError", "build"]

# Idle XGBoost and BLAS threads spin for long by default. On a busy machine that makes a fit tens of times slower.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")


def build(
    data: str | Path | None = None, *, config: str | Path | None = None, recipe: str = "full", **settings: Any
) -> "pl.DataFrame":
    """The feature table: the labelled rows, then the rows to score, whose `label` is null.

    `data` is a folder of T-mall files, and `config` a TOML file. `settings` are the command line's flags, such as
    `as_of="2011-12-08"`. Staged files and features are cached under `out`.
    """
    # Imported here, so that `--help` need not wait for DuckDB and Polars.
    from features.settings import load_settings
    from features.table.export import feature_rows

    with feature_rows(load_settings(config, data=data, recipe=recipe, **settings)) as (rows, _):
        return rows.sort("position", "cutoff", "user_id", "merchant_id", nulls_last=True).collect()
