import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import features
from flows import modeling
from tests.logs import random_orders, write_shop

CAMPAIGN = """[target]
horizon_days = 30
[campaign]
top = 40
columns = ["name"]
do_not_contact = "stop.txt"
skip_listed_days = 7
"""


def test_an_export_becomes_a_campaign_list(command, server, tmp_path):
    orders, out = random_orders(), tmp_path / "out"
    keenest = orders["customer"].mode().min()
    (tmp_path / "stop.txt").write_text(f"{keenest}\n")
    flags = ("--config", write_shop(tmp_path, orders, CAMPAIGN), "--out", out)
    said = command("train", *flags).out
    assert "the strongest of 4 baselines" in said and "BG/NBD with Gamma-Gamma" in said and "classic" not in said
    assert said.startswith("- The top 10%") and said.index("## Test") < said.index("## Train")
    assert f"trained with {flags[1]}" in command("score", "--out", out, status=2).err
    said = command("score", *flags).out
    assert said.startswith("Forecast for the 30 days") and f"Send: {out / 'send/campaign.csv'}" in said
    both, sent = (pl.read_csv(out / name) for name in ("campaign.csv", "send/campaign.csv"))
    assert sent.equals(both.filter(group="target")) and len(sent) < len(both)

    scores, listed = pl.read_parquet(out / "scores.parquet"), pl.read_parquet(out / "campaign.parquet")
    assert set(scores["user_id"]) == set(orders["customer"])
    table = features.build(config=flags[1], out=tmp_path / "notebook")
    in_notebook = modeling.score(modeling.train(table, recipe="full"), table.filter("is_scored"))
    customers = pl.read_csv(out / "customers.csv", schema_overrides={"user_id": pl.String}, try_parse_dates=True)
    assert_frame_equal(customers[:, :6], in_notebook.drop("cutoff"))
    assert_frame_equal(scores, customers[:, :3])
    assert customers.columns[6:] == ["segment", "last_purchase", "purchase_days", "usual_gap_days", "spend"]
    forecast = pl.read_csv(out / "forecast.csv")
    assert forecast["expected"].to_list() == pytest.approx(customers[:, 2:5].sum().row(0), abs=0.01)
    assert forecast["expected"].is_between(forecast["low"], forecast["high"], "none").all()
    assert forecast["covers"][0].startswith(f"Existing customers only: the {len(scores)} customers")
    best = scores.filter(pl.col("user_id") != keenest).sort("prob", descending=True).head(40)
    assert listed["user_id"].to_list() == best["user_id"].to_list()
    expected = orders.group_by(user_id="customer").agg(
        last_purchase=pl.max("day"), purchase_days=pl.len(), spend=pl.sum("amount"), name=pl.first("name")
    )
    expected = listed.select("user_id").join(expected, on="user_id", maintain_order="left")
    assert_frame_equal(listed.select(expected.columns), expected, check_dtypes=False)
    assert pl.read_csv(out / "campaign.csv", infer_schema=False)["name"].to_list() == ("'" + listed["name"]).to_list()

    (tmp_path / "asked.csv").write_text(f"customer\n{keenest}\nnobody\n")
    command("score", *flags, "--pairs", "asked.csv")
    known, unknown = pl.read_parquet((looked_up := max(out.glob("scorings/*"))) / "customers.parquet").to_dicts()
    assert unknown["expected_orders"] is None
    assert pl.read_csv(looked_up / "forecast.csv")["expected"][0] == round(known["prob"], 2)

    damaged = shutil.copytree((out / "current").resolve(), out / "scorings/20200101T000000.000Z-000000")
    (damaged / "scoring.json").write_text("{")
    command("score", *flags, "--as-of", "2024-06-02")
    assert not set(pl.read_parquet(out / "campaign.parquet")["user_id"]) & set(listed["user_id"])
    assert "has seen labels up to 2024-05-29" in command("score", *flags, "--as-of", "2024-05-01", status=2).err


def test_a_replay_sees_no_later_event_and_leaves_the_live_list(command, server, tmp_path):
    orders, as_of = random_orders(), "2024-05-01"
    for name, rows in (("all", orders), ("cut", orders.filter(pl.col("day").cast(str) <= as_of))):
        flags = ("--config", write_shop(tmp_path / name, rows), "--out", tmp_path / name / "out")
        command("train", *flags, "--as-of", as_of)
        if name == "all":
            command("score", *flags)
            live = (tmp_path / "all/out/scores.csv").read_bytes()
        command("score", *flags, "--as-of", as_of)

    assert (tmp_path / "all/out/scores.csv").read_bytes() == live
    replay = max((tmp_path / "all/out/scorings").iterdir())
    for name in ("scores.parquet", "campaign.parquet"):
        assert_frame_equal(pl.read_parquet(replay / name), pl.read_parquet(tmp_path / "cut/out" / name))


@pytest.mark.parametrize(
    ("customer", "sign"),
    [
        (pl.int_range(pl.len()), "none of the"),
        (pl.int_range(pl.len()) % 3, "3 of its 3 ids hold 100%"),
        (pl.when(pl.int_range(pl.len()) % 99 == 0).then("customer").otherwise(pl.lit("till")), "5 of its"),
    ],
)
def test_a_wrong_user_column_is_named_as_the_cause(command, server, tmp_path, customer, sign):
    orders = random_orders().with_columns(customer=customer, day=pl.col("day").cast(pl.Datetime))
    orders = orders.with_columns(pl.col("day") + pl.duration(seconds=pl.int_range(pl.len())))
    flags = ("--config", write_shop(tmp_path, orders))
    assert sign in command("check", *flags).out
    said = command("train", *flags, status=2).err
    assert f"user column is probably wrong: {sign}" in said and "horizon" not in said


def test_a_sample_trains_and_everyone_is_scored(command, server, tmp_path):
    orders, out = random_orders(), tmp_path / "out"
    flags = ("--config", write_shop(tmp_path, orders), "--out", out)
    assert "Raise --sample-customers" in command("train", *flags, "--sample-customers", 1, status=2).err
    first, second = (command("train", *flags, "--sample-customers", 200).out for _ in range(2))
    assert "Training took a random" in first
    assert "is now" in first and "is still" in second
    tested = pl.read_parquet(max(out.glob("runs/*/predictions.parquet")))
    assert tested["user_id"].n_unique() == pytest.approx(200, rel=0.2)
    command("score", *flags)
    assert set(pl.read_parquet(out / "scores.parquet")["user_id"]) == set(orders["customer"])
