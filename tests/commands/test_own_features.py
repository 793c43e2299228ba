"""docs/own-features.md on the shop demo, and own columns in the lists and the nightly job."""

import re
import shlex
from pathlib import Path

import polars as pl

from flows import modeling
from tests.conftest import ROOT
from tests.modeling.test_own import CUSTOMERS, planted_orders

TOML = """[events]
path = "orders.csv"
user = "who"
time = "day"
amount = "amount"
attributes = ["Source"]
[users]
path = "users.csv"
user = "who"
attributes = ["Home Town"]
[target]
horizon_days = 40
[campaign]
where = "Source = 'app' and \\"Home Town\\" = '<b>York'"
top = 20
[nightly]
settle_seconds = 0
[features.weekend]
subject = "user"
meaning = "share on weekends"
sql = "avg((isodow(day) >= 6)::int)"
"""


def test_from_an_idea_to_a_verdict(command, server, capfd):
    command("demo", ".", "--shop", "--scale", 0.001)
    config, notebook, said = Path("shop.toml"), {}, ""
    for kind, block in re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/own-features.md").read_text(), re.S):
        if kind == "python":
            exec(block, notebook)
            said += capfd.readouterr().out
        # The demo has none of the attributes that the page names.
        elif kind == "toml" and "attributes" not in block:
            config.write_text(config.read_text() + block)
        for line in block.splitlines() if kind == "sh" else ():
            ids = " ".join(run.name[-6:] for run in sorted(Path().glob("data/processed/runs/*")))
            said += command(*shlex.split(line.replace("A B", ids))[1:]).out

    verdicts = re.findall(r"^B is .* shared test rows.*", said, re.M)
    assert len(verdicts) == 5 and verdicts[-1] == verdicts[-2]
    assert "Changed from A to B: features.weekend_share added; recipe: unset to full." in said
    assert modeling.runs()["champion"].to_list() == ["yes", ""]
    command("train", "--config", config, "--sampler", "under", "--seed", 3)
    assert "seed: 0 to 3" in (changed := modeling.runs()["changed"][-1]) and "classic.components: 4 to 6" in changed
    assert "Component 6" in max(Path().glob("data/processed/runs/*/report.html")).read_text()


def test_own_columns_reach_the_reasons_the_filter_and_the_report_and_stay_with_the_model(command, server):
    planted_orders().write_csv("orders.csv")
    towns = pl.DataFrame({"who": range(CUSTOMERS), "Home Town": ["<b>York", "Hull"] * (CUSTOMERS // 2)})
    towns.write_csv("users.csv")
    (config := Path("shop.toml")).write_text(TOML)
    command("nightly", "--config", config)
    listed, scores = (pl.read_csv(f"data/processed/{name}.csv") for name in ("campaign", "scores"))
    assert len(listed) == 20 and set(listed["user_id"] % 6) == {0} and "Source: app" in listed["reason_1"]
    assert "Source: app" in command("explain", listed["user_id"][0]).out
    [report] = Path().glob("data/processed/runs/*/report.html")
    assert all(words in report.read_text() for words in ("Home Town (a snapshot of today)", "share on weekends"))

    for edited in (TOML.replace(">= 6", "< 3"), TOML.partition("[features")[0]):
        config.write_text(edited)
        command("score", "--config", config)
        assert pl.read_csv("data/processed/scores.csv").equals(scores)
    config.write_text(TOML.replace('attributes = ["Source"]', "").replace("where", "# where"))
    assert "trained with the attribute 'Source'" in command("score", "--config", config, status=2).err
