"""A night with something new, from the checked log to the published lists."""

from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from features.cohorts import today
from features.settings import Settings
from features.staging.checks import Check, check_keys
from features.staging.log import Log
from flows.nightly.challenge import Challenge, challenge
from flows.nightly.due import FAR_PAST, cooling_since, drift_past, why_due, why_unfit, why_upgrade
from flows.nightly.monitoring import Drift, drift_history, measure_drift, new_outcomes
from flows.nightly.repeats import fingerprint
from flows.reporting.forecasts import in_whole_units
from flows.reporting.markdown import markdown
from flows.reporting.monitoring import latest_drift
from flows.runtime.alerts import alert
from flows.runtime.steps import attach, say
from flows.runtime.workspace import Workspace, enforce
from flows.score.job import Scored, score_run
from flows.score.preflight import require_fit
from flows.score.saving import save_scoring
from flows.store.nights import RANKING, History, Night, read_history
from flows.store.pruning import prune
from flows.store.runs import Run, find_champion, promote, read_champion
from flows.store.scorings import Scoring, live_scoring

ATTACHED_NIGHTS = 60


@dataclass(frozen=True)
class Draft:
    """One model's lists, checked and not yet published."""

    run: Run
    scored: Scored
    check: Check
    drift: Drift


def night_run(workspace: Workspace, log: Log, checks: list[Check]) -> Scoring:
    settings, out, as_of = workspace.settings, workspace.settings.out, today(workspace.settings, log)
    if _looks_back(settings, log):
        require_fit(read_champion(out), settings, (log, workspace.workers))
        return save_scoring(workspace, log, score_run(workspace, log, read_champion(out)))

    # Taken first, so that a do-not-contact file that changes meanwhile makes the next run a full one.
    inputs, before = fingerprint(settings, log), read_history(out)
    champion = find_champion(out)
    reason, drafts, since = why_unfit(champion, workspace, log, as_of), [], as_of
    incumbent = None if reason else champion
    if incumbent:
        drafts.append(_draft(workspace, log, incumbent, before))
        since = cooling_since(incumbent, before.night, as_of)
        reason = why_due(incumbent, drafts[0].drift.psi, as_of, since, settings.nightly)
        if log.labels_from_log and not drafts[0].scored.has_forecasts:
            reason = why_upgrade(before.night, as_of, since, settings.nightly) or reason
    psi = drafts[0].drift.psi if drafts else {}
    if reason:
        contest = challenge(workspace, log, incumbent)
    elif drifted := drift_past(psi, settings.nightly):
        contest = Challenge(f"{drifted} Retraining waits for the end of the cooldown that began on {since}.")
    else:
        contest = Challenge("No retraining was due.")
    if contest.challenger and contest.is_won:
        drafts.append(_draft(workspace, log, contest.challenger, before))

    final = drafts[-1]
    closed, totals = workspace.steps("Measure realised results", new_outcomes, workspace, log, before)
    checks = [*checks, final.check]
    warnings = [contest.words] if contest.is_warning else []
    if far := drift_past(psi, settings.nightly, FAR_PAST):
        warnings.append(f"{far} That is far: check that the export, its units and its mapping are as they were.")
    night = Night(
        decision=f"{reason} {contest.words}" if reason else contest.words,
        challenger=contest.challenger.id if contest.challenger else None,
        promoted=contest.is_won,
        figures=contest.figures,
        warnings=[check.message for check in checks if check.result == "warning"] + warnings,
        checks=checks,
        run=final.run.id,
        baseline=final.drift.baseline,
        cooling_since=as_of if reason else since,
        fingerprint=inputs,
    )
    drift = drift_history(before, as_of, [draft.drift for draft in drafts])
    outcomes = (
        pl.concat(both).sort("as_of", maintain_order=True)
        for both in ((before.outcomes, closed), (before.forecast_outcomes, totals))
    )
    history = History(night, drift, *outcomes)
    # Once the files are written, so that a night which cannot write them promotes nothing.
    promotion = partial(promote, out, final.run) if night.promoted else None
    scoring = save_scoring(workspace, log, final.scored, history, promotion)
    if night.promoted:
        alert(f"The champion is now {final.run}. {reason}")
    workspace.steps("Tidy up", prune, settings, log, final.scored.table, scoring, history.outcomes)
    for warning in warnings:
        say(f"Warning: {warning}")
    _announce(night, history, closed, totals)
    return scoring


def _looks_back(settings: Settings, log: Log) -> bool:
    """Such a night only scores, aside. But nights given by --as-of may follow each other in a folder of their own."""
    as_of, latest = settings.as_of, live_scoring(settings.out) or find_champion(settings.out)
    if not as_of or not latest:
        return False
    return as_of < latest.as_of or (as_of < log.last_day and not latest.settings.as_of)


def _draft(workspace: Workspace, log: Log, run: Run, before: History) -> Draft:
    scored = score_run(workspace, log, run)
    check = workspace.steps("Check the keys", check_keys, scored.table.parts, workspace.workers)
    enforce([check])
    drift = workspace.steps("Measure drift", measure_drift, run, scored, before)
    return Draft(run, replace(scored, record=scored.record.model_copy(update={"is_replay": False})), check, drift)


def _announce(night: Night, history: History, closed: pl.DataFrame, totals: pl.DataFrame) -> None:
    if len(closed):
        say(f"Realised results of the nights whose horizon has closed:\n{markdown(closed.select(RANKING))}")
    if len(totals):
        say(f"Their forecasts, beside what happened:\n{markdown(in_whole_units(totals))}")
    say(night.decision)
    drift = latest_drift(history.drift)
    attach("night", "\n\n".join([night.decision, markdown(pl.DataFrame(night.checks)), markdown(drift)]))
    if len(history.outcomes):
        attach("outcomes", markdown(history.outcomes.tail(ATTACHED_NIGHTS)))
