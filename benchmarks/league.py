"""The forecasts on ten real purchase logs, beside the peers: `python -m benchmarks.league [LOG]...`.

At each case's cutoff the product gets only the past, under its defaults. What followed is counted here, from the log.
"""

import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

import polars as pl
from sklearn.metrics import roc_auc_score

import features
from benchmarks.measuring import LEAGUE
from features.schema import PAIR
from flows import modeling
from flows.modeling.forecasts.backtest import MODEL, judge_forecasts, with_baseline_inputs
from flows.modeling.forecasts.btyd import BgNbd
from flows.modeling.forecasts.targets import BGNBD
from flows.modeling.rows import Rows
from flows.reporting.markdown import markdown

# The league's names for each forecast's measure and for the error of its total.
COLUMNS = {
    "prob": ("log_loss", "prob_error"),
    "expected_orders": ("orders_rmse", "orders_error"),
    "expected_spend": ("spend_gini", "spend_error"),
    "next_order_date": ("days_mae",),
}
FIGURES = ["auc", *(name for names in COLUMNS.values() for name in names)]


def events_of(log: Path) -> dict[str, object]:
    """The mapping of one of the league's logs. Its other columns are named after their roles."""
    return {"path": log, "user": "customer", "time": "date"} | {
        key: key for key in list(pl.read_parquet_schema(log))[2:]
    }


def with_outcomes(scored: pl.DataFrame, log: pl.DataFrame, cutoff: date, horizon: int) -> pl.DataFrame:
    absent = {"merchant": pl.lit("shop"), "action": pl.lit("buy"), "quantity": 1, "amount": 0.0}
    lines = log.with_columns(**{name: value for name, value in absent.items() if name not in log.columns})
    lines = lines.filter(pl.col("date").is_between(cutoff, cutoff + timedelta(horizon), "right"), action="buy")
    days = pl.col("date").filter(pl.col("quantity") > 0, pl.col("amount") >= 0)
    outcomes = lines.filter(pl.col("quantity") != 0).group_by(user_id="customer", merchant_id="merchant")
    outcomes = outcomes.agg(
        label_orders=days.n_unique(),
        label_spend=pl.sum("amount").clip(0),
        label_days=(days.min() - cutoff).dt.total_days(),
    )
    as_text = dict.fromkeys(PAIR, pl.String)
    rows = scored.drop(pl.selectors.starts_with("label")).cast(as_text)
    rows = rows.join(outcomes.cast(as_text), on=PAIR, how="left", maintain_order="left")
    rows = rows.with_columns(pl.col("label_orders", "label_spend").fill_null(0))
    return rows.with_columns(label=(pl.col("label_orders") > 0).cast(pl.Int8))


def judge(table: pl.DataFrame, log: pl.DataFrame, horizon: int) -> list[dict[str, object]]:
    """The figures of the model, and of our own BG/NBD with Gamma-Gamma."""
    training, scored = modeling.train(table, recipe="full"), table.filter("is_scored")
    assert training.model.forecaster
    forecasts, test = training.model.forecast(scored), Rows.of(with_outcomes(scored, log, scored["cutoff"][0], horizon))
    rows = with_baseline_inputs(test, training.study.rows, BgNbd.fit(Rows.in_key_order(table)))
    figures = judge_forecasts(training.model.forecaster, forecasts, rows).with_columns(
        error=(pl.col("expected") / pl.col("actual") - 1).abs(), held=pl.col("actual").is_between("low", "high")
    )
    results = []
    for by, prob in ((MODEL, forecasts["prob"]), (BGNBD, rows["bgnbd_prob"])):
        own = figures.filter(pl.col("by").str.starts_with(by))
        result = {
            "by": by,
            "auc": roc_auc_score(test.labels, prob),
            "held": own["held"].sum(),
            "ranges": own["held"].count(),
        }
        for forecast, *values in own.select("forecast", "value", "error").rows():
            result |= dict(zip(COLUMNS[forecast], values, strict=False))
        results.append(result)
    return results


def report(results: pl.DataFrame) -> None:
    figures = [name for name in FIGURES if name in results.columns]
    by_log = results.group_by("by", "log", maintain_order=True).agg(pl.mean(*figures), pl.sum("held", "ranges"))
    ours = by_log.filter(by=MODEL).drop("by")
    print(markdown(ours), end="\n\n")
    best, peers = pl.read_csv(LEAGUE / "best-peer.csv"), pl.read_csv(LEAGUE / "peers.csv").filter(peer=BGNBD)
    for title, one, other in (
        ("The model beside the best peer", ours, best),
        ("Our BG/NBD beside that of lifetimes", by_log.filter(by=BGNBD), peers),
    ):
        both = one.join(other, on="log", suffix="_peer")
        rows = [
            both.select(
                measure=pl.lit(name),
                ours=pl.mean(name),
                peer=pl.mean(f"{name}_peer"),
                gain=(pl.col(name) - pl.col(f"{name}_peer")).mean(),
                least_gain=(pl.col(name) - pl.col(f"{name}_peer")).min(),
                ratio=(pl.col(name) / pl.col(f"{name}_peer")).mean(),
            )
            for name in figures
        ]
        print(f"{title}:\n{markdown(pl.concat(rows).drop_nulls(), decimals=4)}\n")
    print(f"The 80% ranges held {ours['held'].sum()} of {ours['ranges'].sum()} totals.")


def main(names: list[str]) -> None:
    if not LEAGUE.is_dir():
        print("Skipped: the league is not at ../shared/league.")
        return
    results = []
    for name, horizon, cutoff in pl.read_csv(LEAGUE / "cases.csv", try_parse_dates=True).rows():
        if name in names or not names:
            log = pl.read_parquet(LEAGUE / f"logs/{name}.parquet")
            with tempfile.TemporaryDirectory() as out:
                log.filter(pl.col("date") <= cutoff).write_parquet(past := Path(out, "past.parquet"))
                table = features.build(events=events_of(past), target={"horizon_days": horizon}, as_of=cutoff, out=out)
            results += [{"log": name} | result for result in judge(table, log, horizon)]
    report(pl.DataFrame(results, infer_schema_length=None))


if __name__ == "__main__":
    main(sys.argv[1:])
