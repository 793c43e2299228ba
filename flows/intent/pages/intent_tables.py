"""A visit-intent comparison in words and tables."""

import polars as pl

from flows.intent.layout import LEAKY_COLUMN
from flows.intent.models.comparison import ComparisonResult
from flows.reporting.markdown import markdown

FIGURES = ("accuracy", "precision", "recall", "specificity", "f1", "f2", "auc", "average_precision", "threshold")
CONFUSION = ("true_negatives", "false_positives", "false_negatives", "true_positives")
PUBLISHED = (
    "The study behind `selected` also removed outliers from its test rows, so its precision and recall "
    "(.66/.82 logistic, .74/.75 network) are not comparable with ours."
)


def findings(outcome: ComparisonResult) -> list[str]:
    """The answer in plain sentences."""
    champion = outcome.metrics.row(by_predicate=pl.col("model") == outcome.champion, named=True)
    return [
        f"Chosen on validation rows: {outcome.champion}, with {_auc(champion)}.",
        f"The top 10% of the visits holds {champion['lift_top10'] / 10:.0%} of the purchases.",
        *(
            f"{LEAKY_COLUMN} derives from completed purchases. If it is unknown during your visits, "
            f"expect {_auc(row)}, and train with --without {LEAKY_COLUMN}."
            for row in outcome.metrics.filter(pl.col("model").str.ends_with(LEAKY_COLUMN)).to_dicts()
        ),
    ]


def method(outcome: ComparisonResult) -> list[str]:
    """What was held out, and what the figures cannot be compared with."""
    rows, positives = outcome.metrics.select("rows", "positives").row(0)
    how = f"{outcome.split['folds']} folds" if outcome.split["folds"] > 1 else "one split"
    published = [PUBLISHED] if outcome.metrics["preparation"].str.contains("selected").any() else []
    return [f"Held out in {how}: {rows:,} visits, {positives:,} of them with a purchase.", *published]


def describe(outcome: ComparisonResult) -> str:
    """Markdown that also reads well in a terminal."""
    metrics = outcome.metrics
    tables = metrics.select("model", "preparation", "sampler", *FIGURES), metrics.select("model", *CONFUSION)
    neighbour = map(_neighbour_lines, metrics.filter(model="knn").to_dicts())
    return "\n\n".join([*method(outcome), *map(markdown, tables), *neighbour, *findings(outcome)])


def _auc(row: dict) -> str:
    chance = ", no better than chance" if row["auc_low"] <= 0.5 else ""
    return f"ROC AUC {row['auc']:.3f} (95% interval {row['auc_low']:.3f} to {row['auc_high']:.3f}{chance})"


def _neighbour_lines(row: dict) -> str:
    return (
        "One nearest neighbour:\n"
        f"Correct: {row['true_positives'] + row['true_negatives']}\n"
        f"Incorrect: {row['false_positives'] + row['false_negatives']}\n"
        f"True Positive Rate: {row['recall']:.2%}\n"
        f"True Negative Rate: {row['specificity']:.2%}"
    )
