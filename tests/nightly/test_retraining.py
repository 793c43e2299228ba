"""When a challenger is trained, when it takes over, and rolling back."""

from datetime import timedelta

import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import features
from features.settings import Nightly
from flows import modeling
from flows.modeling.forecasts.level import Level
from flows.nightly.due import why_due
from flows.store.nights import read_history
from flows.store.runs import Run, read_champion
from tests.nightly.conftest import FIRST, HORIZON, LATER, night
from tests.nightly.shop import DAY


def decided(shop, day=None):
    if day:
        shop.deliver(day)
    night(shop)
    return read_history(shop.out).night


@pytest.mark.parametrize(
    ("age", "rested", "psi", "reason"),
    [
        (29, 29, 0.25, None),
        (30, 30, 0.0, "The champion was 30 days old."),
        (43, 13, 0.0, None),
        (44, 14, 0.0, "The champion was 44 days old."),
        (13, 13, 0.9, None),
        (14, 14, 0.26, "The PSI of score reached 0.26, past the limit of 0.25."),
    ],
)
def test_when_retraining_is_due(age, rested, psi, reason):
    champion = Run.model_construct(as_of=FIRST - timedelta(age))
    assert why_due(champion, {"score": psi}, FIRST, FIRST - timedelta(rested), Nightly()) == reason


def test_drift_retrains_and_is_then_measured_against_the_new_champion(shop):
    shop.configure(HORIZON, cooldown_days=1)
    in_cents = shop.orders.filter(DAY.le(FIRST)).with_columns(pl.col("UnitPrice") * 100)
    in_cents.write_csv(shop.file(FIRST))
    notes = decided(shop, LATER[0])
    assert notes.decision.startswith("The PSI of")
    assert notes.promoted and "so it was not compared" in notes.decision
    assert read_history(shop.out).drift.filter(run=notes.run)["psi"].max() == 0


def test_a_level_that_moves_is_no_drift(shop, monkeypatch):
    before, level = night(shop).table("scores")["prob"].mean(), Level.__call__
    monkeypatch.setattr(Level, "__call__", lambda self, rows: level(self, rows) + 2)
    shop.deliver(LATER[0])
    assert night(shop).table("scores")["prob"].mean() > 1.5 * before
    assert read_history(shop.out).drift.filter(feature="score")["psi"].max() < 0.1


def test_a_clearly_worse_challenger_is_rejected_and_not_tried_again_at_once(shop):
    champion = read_champion(shop.out)
    shop.configure(HORIZON, retrain_days=2)
    # The classic recipe is left with the rare buyers alone to learn from.
    shop.config.write_text(f'sampler = "over"\n{shop.config.read_text()}[outliers.user]\nbuys = 6\n')
    notes = decided(shop, LATER[1])
    assert "is rejected, as it is clearly" in notes.decision
    assert notes.figures["the champion's settings"].auc > notes.figures["the challenger"].auc
    assert decided(shop, LATER[2]).challenger is None
    assert read_champion(shop.out) == champion


def test_too_little_data_to_retrain_does_not_stop_the_scoring(shop):
    shop.configure(HORIZON, retrain_days=1)
    shop.orders.filter(DAY.is_between(FIRST - timedelta(10), FIRST)).write_csv(shop.file(FIRST))
    shop.config.write_text(f"accept_log = true\n{shop.config.read_text()}")
    notes = decided(shop, LATER[0])
    assert "Retraining failed, so the champion stays. The log covers" in notes.decision
    assert night(shop).as_of == LATER[0]


def test_a_champion_with_other_settings_is_replaced(shop):
    shop.configure(HORIZON + 1)
    assert decided(shop).decision.startswith("The champion was trained with [target]")
    assert read_champion(shop.out).settings.target.horizon_days == HORIZON + 1


def test_a_champion_that_reads_an_unmapped_column_is_replaced(shop):
    shop.config.write_text(shop.config.read_text().replace('unit_price = "UnitPrice"', ""))
    notes = decided(shop)
    assert notes.decision.startswith("The champion read features that the input no longer gives")
    assert notes.promoted


def test_a_rollback_scores_and_holds_through_the_cooldown(shop, command):
    old = read_champion(shop.out)
    shop.configure(HORIZON, retrain_days=2)
    assert decided(shop, LATER[1]).promoted
    command("runs", "--out", shop.out, "--promote", old.id[-6:])
    assert [decided(shop, day).run for day in LATER[3:5]] == [old.id, old.id]

    rows = command("runs", "--out", shop.out).out.splitlines()[2:]
    assert [(row.split()[1], "yes" in row) for row in rows] == [(run.id, run == old) for run in Run.all_in(shop.out)]
    command("runs", "--out", shop.out, "--promote", "nothing", status=2)


def test_far_drift_is_a_warning_during_the_cooldown(shop):
    shop.orders.filter(DAY.le(FIRST)).with_columns(pl.col("UnitPrice") * 100).write_csv(shop.file(FIRST))
    notes = decided(shop, LATER[0])
    assert "Retraining waits for the end of the cooldown" in notes.decision and "That is far" in notes.warnings[0]


def test_the_real_champion_is_compared_on_rows_that_it_has_not_seen(shop):
    champion = modeling.load_champion(shop.out)
    shop.configure(HORIZON, retrain_days=HORIZON)
    for day in LATER[:HORIZON]:
        shop.deliver(day)
    notes = decided(shop)
    held_out = features.build(config=shop.config, out=shop.out).filter(cutoff=FIRST)
    auc = roc_auc_score(held_out["label"], modeling.score(champion, held_out)["prob"])
    assert notes.figures["the champion"].auc == pytest.approx(auc) != notes.figures["the challenger"].auc
