"""Training a challenger, and deciding whether it takes over."""

from dataclasses import dataclass, field

import polars as pl

from features.cohorts import training_cohorts
from features.errors import InputError
from features.settings.hints import as_typed, command
from features.staging import inspect
from features.staging.log import Log
from features.table.build import build_table
from flows.modeling.evaluation.baselines import BASELINE_NAMES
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


@dataclass(frozen=True)
class Rival:
    """What stands for the incumbent on the challenger's held-out rows. Without `prob`, nothing can."""

    method: str
    name: str = ""
    prob: pl.Series | None = None


def challenge(workspace: Workspace, log: Log, incumbent: Run | None) -> Challenge:
    """A challenger knows the latest days, so it takes over unless it is clearly worse. Nothing is promoted here."""
    inspect(workspace.settings)
    if not incumbent:
        return _decide(*train_run(workspace, log), None)
    try:
        run, training = train_run(workspace, log)
        rival = workspace.steps("Test the champion", _rival, workspace, log, training, incumbent)
    except InputError as error:
        return Challenge(f"Retraining failed, so the champion stays. {error}", is_warning=True)
    return _decide(run, training, rival)


def _decide(run: Run, training: Training, rival: Rival | None) -> Challenge:
    """Without a rival, no other model can score tonight."""
    figures = {"the challenger": run.held_out} | {BASELINE_NAMES[rule.recipe]: rule.held_out for rule in training.rules}
    fault = run.fault
    if rival and rival.prob is not None:
        labels = training.chosen.predictions["label"].to_numpy()
        auc, low, high = auc_interval(labels, rival.prob.to_numpy(), training.chosen.users)
        figures[rival.name] = Auc(auc=auc, auc_low=low, auc_high=high)
        if not fault and training.is_beaten_by(rival.prob):
            fault = f"it is clearly worse than {rival.name}"

    if not fault:
        verdict = "promoted"
    elif rival:
        verdict = f"rejected, as {fault}"
    elif not run.is_below_chance:
        verdict = f"promoted for want of another, though {fault}"
    else:
        promote = command("runs", "--promote", run.id, *as_typed("--config", "--out"))
        raise InputError(
            f"No model can score: {run} is rejected, as {fault}. Check the log's dates and columns or, to use it "
            f"anyway, run `{promote}`. Nothing was published."
        )
    aucs = ", ".join(f"{figure.auc:.3f} for {name}" for name, figure in figures.items())
    words = f"The challenger {run} is {verdict}. Held-out AUC: {aucs}." + (f" {rival.method}" if rival else "")
    is_warning = run.is_below_chance or bool(fault and not rival)
    return Challenge(words, run, not (fault and rival), is_warning, figures)


def _rival(workspace: Workspace, log: Log, training: Training, incumbent: Run) -> Rival:
    """The incumbent would always win on rows that it has learnt from."""
    settings, workers, study = incumbent.as_trained(workspace.settings), workspace.workers, training.study
    is_unseen = study.is_backtest and incumbent.seen_until <= training.chosen.predictions["cutoff"][0]
    tried = {trial.name: trial for trial in training.trials if settings == workspace.settings}
    trial, seen = tried.get(str(incumbent.chosen)), "The champion has learnt from these rows, so"
    if trial is training.chosen and not is_unseen:
        return Rival(f"{seen} it was not compared; the challenger has its settings, and newer data.")
    if not trial:
        table = build_table(settings, log, training_cohorts(settings, log, workers), incumbent.chosen.recipe, workers)
        study = study_of(table, settings, workers.threads)
    if is_unseen:
        model, rows = Model.load(incumbent.model_folder), study.rows[study.folds[0].test]
        prob = pl.Series(model.predict(rows.frame(model.features)))
        return Rival("Neither model had seen these rows.", "the champion", prob)
    refit = trial or try_candidate(study, incumbent.chosen)
    return Rival(
        f"{seen} its settings were refitted without them.", "the champion's settings", refit.predictions["prob"]
    )
