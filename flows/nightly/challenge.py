"""Training a challenger, and deciding whether it takes over."""

from dataclasses import dataclass, field

import polars as pl

from features.cohorts import training_cohorts
from features.errors import InputError
from features.staging import inspect
from features.staging.log import Log
from features.table.build import build_table
from flows.modeling.evaluation.metrics import auc_interval
from flows.modeling.evaluation.trials import try_candidate
from flows.modeling.model import Model
from flows.modeling.training import Training
from flows.runtime.workspace import Workspace
from flows.store.runs import Auc, Run
from flows.train.job import study_of, train_run


@dataclass(frozen=True)
class Challenge:
    words: str
    challenger: Run | None = None
    is_won: bool = False
    is_warning: bool = False
    # The held-out AUC of the challenger and of each rival, with its interval.
    figures: dict[str, Auc] = field(default_factory=dict)


def challenge(workspace: Workspace, log: Log, incumbent: Run | None) -> Challenge:
    """A challenger knows the latest days, so it takes over unless it is clearly worse. Nothing is promoted here."""
    inspect(workspace.settings)
    try:
        run, training = train_run(workspace, log)
        rivals, method = (
            workspace.steps("Test the champion", _rivals, workspace, log, training, incumbent)
            if incumbent
            else ({}, "")
        )
    except InputError as error:
        if not incumbent:
            raise
        return Challenge(f"Retraining failed, so the champion stays. {error}", is_warning=True)

    held_out = training.chosen.predictions
    figures = {"the challenger": run.held_out} | {f"the {rule.recipe} rule": rule.held_out for rule in training.rules}
    for name, prob in rivals.items():
        auc, low, high = auc_interval(held_out["label"].to_numpy(), prob.to_numpy(), training.chosen.users)
        figures[name] = Auc(auc=auc, auc_low=low, auc_high=high)
    aucs = ", ".join(f"{figure.auc:.3f} for {name}" for name, figure in figures.items())
    better = [f"it is clearly worse than {name}" for name, prob in rivals.items() if training.is_beaten_by(prob)]
    fault = run.why_not_champion(would_replace=bool(incumbent)) or next(iter(better), None)
    if fault and not incumbent:
        raise InputError(
            f"No model can score: {run} is rejected, as {fault}. Check the log's dates and columns or, to use it "
            f"anyway, run `python -m flows.runs --promote {run.id}`. Nothing was published."
        )
    doubt = None if fault else run.why_not_champion(would_replace=True)
    verdict = (
        f"rejected, as {fault}" if fault else f"promoted for want of another, though {doubt}" if doubt else "promoted"
    )
    words = f"The challenger {run} is {verdict}. Held-out AUC: {aucs}. {method}".strip()
    return Challenge(words, run, not fault, bool(doubt) or run.held_out.auc_high < 0.5, figures)


def _rivals(workspace: Workspace, log: Log, training: Training, incumbent: Run) -> tuple[dict[str, pl.Series], str]:
    """The scores that stand for the incumbent on the challenger's held-out rows, if any can, and what they are."""
    settings, workers, study = incumbent.with_its_limits(workspace.settings), workspace.workers, training.study
    is_unseen = study.is_backtest and incumbent.seen_until <= training.chosen.predictions["cutoff"][0]
    tried = {trial.name: trial for trial in training.trials if settings == workspace.settings}
    seen = "The champion has learnt from these rows, so"
    if not is_unseen and tried.get(str(incumbent.chosen)) is training.chosen:
        return {}, f"{seen} it was not compared; the challenger has its settings, and newer data."
    if str(incumbent.chosen) not in tried:
        table = build_table(settings, log, training_cohorts(settings, log, workers), incumbent.chosen.recipe, workers)
        study = study_of(table, settings, workers.threads)
    if is_unseen:
        model, rows = Model.load(incumbent.model_folder), study.rows[study.folds[0].test]
        prob = pl.Series(model.predict(rows.frame(model.ranker.features)))
        return {"the champion": prob}, "Neither model had seen these rows."
    trial = tried.get(str(incumbent.chosen)) or try_candidate(study, incumbent.chosen)
    return {"the champion's settings": trial.predictions["prob"]}, f"{seen} its settings were refitted without them."
