"""A visit-intent comparison in words and tables."""

import polars as pl

from features.visits.layout import HINDSIGHT
from flows.modeling.intent.comparison import Outcome
from flows.reporting.tables import markdown

FIGURES = ("accuracy", "precision", "recall", "specificity", "f1", "f2", "auc", "average_precision", "threshold")
CONFUSION = ("true_negatives", "false_positives", "false_negatives", "true_positives")
PUBLISHED = (
    "The study behind `selected` also removed outliers from its test rows, so its precision and recall "
    "(.66/.82 logistic, .74/.75 network) are not comparable with ours."
)


def describe(outcome: Outcome) -> str:
    """Markdown that also reads well in a terminal."""
    metrics = outcome.metrics
    champion = metrics.row(by_predicate=pl.col("model") == outcome.champion, named=True)
    how = f"{outcome.split['folds']} folds" if outcome.split["folds"] > 1 else "one split"
    paragraphs = [
        f"Held out in {how}: {champion['rows']:,} visits, {champion['positives']:,} of them with a purchase.",
        markdown(metrics.select("model", "preparation", "sampler", *FIGURES)),
        markdown(metrics.select("model", *CONFUSION)),
    ]
    if metrics["preparation"].str.contains("selected").any():
        paragraphs.append(PUBLISHED)
    for row in metrics.iter_rows(named=True):
        if row["model"] == "knn":
            paragraphs.append(_neighbour_lines(row))
        elif row["model"].endswith(HINDSIGHT):
            paragraphs.append(
                f"{HINDSIGHT} derives from completed purchases. If it is unknown during your visits, "
                f"expect {_auc(row)}, and train with --without {HINDSIGHT}."
            )
    return "\n\n".join([*paragraphs, f"Chosen on validation rows: {outcome.champion}, with {_auc(champion)}."])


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
