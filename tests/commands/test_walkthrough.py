"""docs/shop.md, followed on the shop demo."""

import re
import shlex
from pathlib import Path

import polars as pl

from tests.conftest import ROOT


def test_from_an_export_to_two_verdicts(command, server):
    command("demo", ".", "--shop", "--scale", 0.003)
    config, said = Path("shop.toml"), []
    for kind, block in re.findall(r"```(sh|toml)\n(.*?)```", (ROOT / "docs/shop.md").read_text(), re.S):
        if kind == "toml":
            # What `init` wrote of [target] is what the page shows.
            config.write_text(config.read_text() + block * ("[target]" not in block) + "\n")
        for line in block.splitlines() if kind == "sh" else ():
            if "CUSTOMER" in line:
                line = line.replace("CUSTOMER", pl.read_csv("data/processed/customers.csv")["user_id"][0])
            arguments, _, file = line.partition(" > ")
            said.append(command(*shlex.split(arguments)[1:]).out)
            if file:
                Path(file).write_text(said[-1])

    assert said[-1].count("No effect is shown:") == Path("rehearsal/report.html").read_text().count("No effect is") == 2
    results = pl.read_csv("rehearsal/campaign_results.csv")
    assert set(results["campaign"]) == {"winback", "second-order"} and set(results["share_seen"]) == {1}
    winback, second = (pl.read_csv(f"rehearsal/send/{name}.csv") for name in ("winback", "second-order"))
    assert winback["prob"].max() <= 0.5 < 200 < winback["spend"].min() and set(second["purchase_days"]) == {1}
    assert set(winback["group"]) == set(second["group"]) == {"target"}

    # A reason can be checked in the export.
    orders = pl.read_csv("orders.csv", try_parse_dates=True).filter(pl.col("quantity") > 0)
    told = winback.unpivot(pl.selectors.starts_with("reason"), index=["user_id", "as_of"])
    counts = told.filter(pl.col("value").str.contains("orders since"))
    assert len(counts)
    for user, as_of, _, reason in counts.head(5).rows():
        theirs = orders.filter(pl.col("ordered_at").dt.date().cast(str) <= as_of, email=user)
        assert reason.startswith(f"{theirs['order'].n_unique()} orders since {theirs['ordered_at'].min().date()}")
