"""Training a challenger, and deciding whether it takes over."""

from dataclasses import dataclass, field

from features.cohorts import training_cohorts
from features.errors import InputError
from features.staging import inspect
from features.staging.log import Log
from features.table.build import build_table
from flows.modeling.evaluation.metrics import clearly_better
from flows.modeling.evaluation.trials import Trial, try_candidate
from flows.modeling.training import Training
from flows.runtime.workspace import Workspace
from flows.store.runs import Auc, Run
from flows.train.job import study_of, train_run

INCUMBENT = "the champion's settings"


@dataclass(frozen=True)
class Challenge:
    words: str
    challenger: Run | None = None
    is_won: bool = False
    # The held-out AUC of the challenger and of each rival, with its interval.
    figures: dict[str, Auc] = field(default_factory=dict)


def challenge(workspace: Workspace, log: Log, incumbent: Run | None) -> Challenge:
    """A challenger knows the latest days, so it takes over unless it is clearly worse. Nothing is promoted here."""
    inspect(workspace.settings)
    try:
        run, training = train_run(workspace, log)
        rivals = {f"the {rule.recipe} rule": rule for rule in training.rules}
        if incumbent:
            rivals[INCUMBENT] = workspace.steps(
                "Refit the champion's settings", _refit, workspace, log, training, incumbent
            )
    except InputError as error:
        if not incumbent:
            raise
        return Challenge(f"Retraining failed, so the champion stays. {error}")

    ours = training.chosen
    figures = {name: trial.held_out for name, trial in ({"the challenger": ours} | rivals).items()}
    aucs = ", ".join(f"{figure.auc:.3f} for {name}" for name, figure in figures.items())
    better = " and ".join(name for name, rival in rivals.items() if _beats(rival, ours))
    if not better:
        verdict = f"{run} is promoted"
    elif incumbent:
        verdict = f"{run} is rejected, as clearly worse than {better}"
    else:
        verdict = f"{run} is promoted for want of another, though clearly worse than {better}"
    return Challenge(f"The challenger {verdict}. Held-out AUC: {aucs}.", run, not (better and incumbent), figures)


def _refit(workspace: Workspace, log: Log, training: Training, incumbent: Run) -> Trial:
    """The incumbent itself was fitted on rows that the challenger holds out, and would always win on them."""
    settings, workers = incumbent.with_its_limits(workspace.settings), workspace.workers
    tried = {trial.name: trial for trial in training.trials}
    if settings == workspace.settings and str(incumbent.chosen) in tried:
        return tried[str(incumbent.chosen)]
    table = build_table(settings, log, training_cohorts(settings, log, workers), incumbent.chosen.recipe, workers)
    return try_candidate(study_of(table, settings, workers.threads), incumbent.chosen)


def _beats(rival: Trial, ours: Trial) -> bool:
    """Both hold out the same rows, in the same order."""
    labels, prob = (ours.predictions[name].to_numpy() for name in ("label", "prob"))
    return clearly_better(labels, rival.predictions["prob"].to_numpy(), prob, ours.users)
