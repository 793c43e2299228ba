"""A training run in words and tables, for the terminal, metrics.md, Prefect and the report."""

import polars as pl

from features.cohorts.sampling import Sample
from flows.modeling.evaluation.baselines import BASELINE_NAMES
from flows.modeling.evaluation.metrics import clearly_better, recall_at
from flows.modeling.evaluation.study import MOST_BLANK_PROFILES
from flows.modeling.training import Training
from flows.reporting import DEMO_NOTICE
from flows.reporting.forecasts import forecast_findings, in_whole_units
from flows.reporting.markdown import markdown
from flows.store.runs import Run


def findings(training: Training) -> list[str]:
    """The answer in plain sentences."""
    chosen = training.chosen
    figures = chosen.held_out
    labels, prob = (chosen.predictions[name].to_numpy() for name in ("label", "prob"))
    top, horizon = recall_at(labels, prob, 0.1), training.study.rows.horizon_days
    whom = f"the customers who bought again within {horizon} days" if horizon else "the repeat buyers"
    plain = [f"The top 10% of the list holds {top:.0%} of {whom}."]
    plain += [_against_the_strongest(training)] if training.rules else []
    choice = (
        f"Chosen: {chosen.name}. Its held-out AUC is {figures.auc:.3f} "
        f"(95% interval {figures.auc_low:.3f} to {figures.auc_high:.3f})."
    )
    # A shop's analyst has chosen no candidates, where a contestant has come for them.
    sentences = [*plain, choice] if horizon else [choice, *plain]
    if chance := [trial.name for trial in training.trials if trial.held_out.auc_low <= 0.5]:
        sentences.append(f"No better than chance: {', '.join(chance)}.")
    if (users := training.study.settings.users) and users.attributes and chosen.recipe == "full":
        names = ", ".join(users.attributes)
        sentences.append(f"Taken from a snapshot of today, which flatters the test if they have changed: {names}.")
    return sentences


def _against_the_strongest(training: Training) -> str:
    chosen, rule = training.chosen, max(training.rules, key=lambda rule: rule.held_out.auc)
    baseline = f"the strongest of {len(training.rules)} baselines, {BASELINE_NAMES[rule.recipe]}"
    is_beaten = rule.held_out.auc >= chosen.held_out.auc
    winner, loser = (one.predictions["prob"].to_numpy() for one in ((rule, chosen) if is_beaten else (chosen, rule)))
    is_clear = clearly_better(chosen.predictions["label"].to_numpy(), winner, loser, chosen.users)
    beats = "clearly beats" if is_clear else "beats, within the noise,"
    sentence = f"The baseline wins: {baseline}, {beats} the model" if is_beaten else f"The model {beats} {baseline}"
    return f"{sentence} (its AUC is {rule.held_out.auc:.3f})."


def method(training: Training) -> list[str]:
    """How the rows were split, and what was left out."""
    study, table = training.study, training.study.rows.table
    if study.is_backtest:
        train, test = (study.rows[part].column("cutoff") for part in (study.folds[0].train, study.folds[0].test))
        sentences = [
            f"Backtest: trained on {len(train):,} rows at {train.n_unique()} cutoffs up to {train.max()!s}, "
            f"tested on {len(test):,} pairs at {test[0]}."
        ]
    elif len(study.folds) > 1:
        sentences = [f"{len(table):,} labelled pairs, cross-validated in {len(study.folds)} folds by user."]
    else:
        sentences = [f"{len(table):,} labelled pairs; a fifth of the users is held out."]

    for recipe, facts in {trial.recipe: trial.facts for trial in training.trials if trial.facts}.items():
        if left_out := [f"{count:,} for {why}" for why, count in facts.left_out_of_fitting.items() if count]:
            sentences.append(f"Pairs left out of fitting {recipe}, but still evaluated: {', '.join(left_out)}.")
        if facts.variance_explained:
            if (blank := table["has_blank_profile"].sum() / len(table)) > MOST_BLANK_PROFILES:
                sentences.append(f"{blank:.0%} of pairs have a blank age or gender, so they are kept as unknown.")
            kept = facts.variance_explained[: study.settings.classic.components]
            sentences.append(f"The first {len(kept)} of the components explain {sum(kept):.1%} of the variance.")

    by_reason: dict[str, list[str]] = {}
    for candidate, reason in training.skipped.items():
        # A shop's log seldom has the classic recipe's columns, and nobody asked for it. run.json has the reason.
        if not (study.is_backtest and study.why_unsupported("classic") == reason):
            by_reason.setdefault(reason, []).append(candidate)
    return sentences + [f"Skipped {', '.join(names)}. {reason}" for reason, names in by_reason.items()]


def class_counts(training: Training) -> pl.DataFrame:
    """Of the rows that the first fold's model was fitted on."""
    return pl.DataFrame(
        {"recipe": trial.recipe, "sampler": trial.sampler}
        | {
            f"{kind}_{when}": count
            for when in ("before", "after")
            for kind, count in zip(("negatives", "positives"), getattr(trial.facts, f"classes_{when}"), strict=True)
        }
        for trial in training.trials
    )


def inputs(record: Run) -> list[str]:
    """What was read, from run.json: every row that did not become an event as it stood, and the cohort's size."""
    totals: dict[str, int] = {}
    for source in record.inputs:
        for reason, count in source.counts.items():
            if source.role == "events" and count and not source.duplicate_of:
                totals[reason] = totals.get(reason, 0) + count
    read, rejected = totals.pop("read"), totals.pop("rejected", 0)
    kinds = [f"{count:,} {reason.replace('_', ' ')}" for reason, count in totals.items() if reason != "kept"]
    sentences = [f"The log has {read:,} rows, {rejected:,} of them rejected."]
    if kinds:
        sentences.append(f"Counted among the rest: {', '.join(kinds)}.")
    if (share := record.rows.sampled_share) < 1:
        sentences.append(f"Training took {Sample(share)} (see --sample-customers). All counts below are of those.")
    if latest := next((cohort for cohort in record.cohorts if cohort.customers), None):
        sentences.append(
            f"The cohort at {latest.cutoff} has {latest.customers:,} customers, and leaves out "
            f"{latest.customers_left_out:,} others who had bought by then."
        )
    return sentences


def summary(training: Training, record: Run) -> str:
    """Markdown that also reads well as plain text."""
    blocks = [DEMO_NOTICE] if record.is_demo else []
    blocks += [_bullets(findings(training)), "## Test", markdown(training.metrics.filter(split="test"))]
    if (figures := training.forecast_metrics) is not None:
        blocks += ["## Forecasts", _bullets(forecast_findings(figures)), markdown(in_whole_units(figures))]
    blocks += ["## Train", markdown(training.metrics.filter(split="train"))]
    if not training.study.is_backtest or any(trial.sampler != "none" for trial in training.trials):
        blocks += ["## Class counts", markdown(class_counts(training))]
    return "\n\n".join([*blocks, "## Method", _bullets(inputs(record) + method(training))]) + "\n"


def _bullets(sentences: list[str]) -> str:
    return "\n".join(f"- {sentence}" for sentence in sentences)
