"""Whether one model ranks better than another, on the test rows that they share."""

from dataclasses import dataclass

import polars as pl
from sklearn.metrics import roc_auc_score

from features.cohorts.labels import comparable
from features.errors import InputError
from features.schema import KEYS
from flows.modeling.evaluation.metrics import Z_95, auc_gap
from flows.store.runs import Run

# Below this share, the rows in common are a chance overlap, which says less than either's own figure.
MOSTLY_SHARED = 0.9


@dataclass(frozen=True)
class Comparison:
    """`difference` is B's AUC less A's, with its paired 95% interval from `low` to `high`."""

    rows: int
    # Of the smaller one's test rows.
    shared: float
    auc_a: float
    auc_b: float
    difference: float
    low: float
    high: float

    @classmethod
    def of(cls, a: pl.DataFrame, b: pl.DataFrame) -> "Comparison":
        """Each has one candidate's predictions."""
        a, b = (comparable(one.select(*KEYS, "label", "prob")) for one in (a, b))
        both = a.join(b, on=KEYS, suffix="_b")
        if (both["label"] != both["label_b"]).any():
            raise InputError("Their test rows have different labels. Compare runs with the same log and [target].")
        if both["label"].n_unique() < 2:
            raise InputError(
                "They share no test rows to compare on. Train both with the same input, --as-of and --seed."
            )
        labels, first, second = (both[name].to_numpy() for name in ("label", "prob", "prob_b"))
        gap, error = auc_gap(labels, second, first, both["user_id"].rank("dense").to_numpy())
        aucs = float(roc_auc_score(labels, first)), float(roc_auc_score(labels, second))
        return cls(len(both), len(both) / min(len(a), len(b)), *aucs, gap, gap - Z_95 * error, gap + Z_95 * error)

    @property
    def verdict(self) -> str:
        return "B is better" if self.low > 0 else "B is worse" if self.high < 0 else "B is not shown to differ"

    def __str__(self) -> str:
        few = f" They share only {self.shared:.0%} of their test rows." * (self.shared < MOSTLY_SHARED)
        return (
            f"{self.verdict}: on {self.rows:,} shared test rows, its AUC is {self.auc_b:.4f} against A's "
            f"{self.auc_a:.4f}, a difference of {self.difference:+.4f} (95% interval {self.low:+.4f} to "
            f"{self.high:+.4f}).{few}"
        )


def held_out(run: Run) -> pl.DataFrame:
    """The predictions of its chosen candidate."""
    if not run.is_intact("predictions.parquet"):
        raise InputError(f"{run.folder} has lost its predictions.parquet. Restore it, or train again.")
    predictions = pl.read_parquet(run.folder / "predictions.parquet", glob=False)
    return predictions.filter(recipe=run.chosen.recipe, sampler=run.chosen.sampler)
