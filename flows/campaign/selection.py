"""What one campaign decides for each scored pair: that it is listed, or the first reason why not."""

from collections.abc import Mapping

import polars as pl

from features.schema import PAIR
from features.settings.campaigns import Campaign
from flows.campaign.audiences import Audience

LISTED = "listed"
# In the order in which they are asked. The words follow "they".
DECISIONS = {
    "do_not_contact": "are in a do-not-contact file",
    "refused": "have refused consent",
    "where": "do not meet its `where`",
    "audience": "are not in its audience",
    "bought_lately": "bought within its `skip_bought_days`",
    "listed_lately": "were listed within its `skip_listed_days`",
    "other_list": "were on an earlier campaign's list that day",
    "cost": "are not expected to repay the contact",
    "size": "rank below the end of the list",
    LISTED: "are on the list",
}
DECISION = pl.Enum(list(DECISIONS))


def decide(
    scored: pl.DataFrame, campaign: Campaign, audience: Audience, barred: Mapping[str, pl.Series]
) -> pl.DataFrame:
    """The pair, its `decision` and its `rank` among those who qualify, in the order of `scored`, which is by pair.

    `barred` marks the rows that are out for a reason which the scores do not show.
    """
    bought_lately = pl.col("last_purchase") > pl.col("as_of") - pl.duration(days=campaign.skip_bought_days)
    out = {name: pl.lit(rows) for name, rows in barred.items()} | {"bought_lately": bought_lately.fill_null(False)}
    # A share is of all who may be contacted, so that a narrow audience does not shrink the list twice.
    is_eligible = ~pl.any_horizontal(*out.values())
    out["audience"] = ~audience.holds.fill_null(False)
    if (break_even := campaign.break_even_spend) is not None:
        out["cost"] = pl.col("expected_spend").fill_null(0) < break_even
    reason = pl.coalesce(pl.when(out[name]).then(pl.lit(name, DECISION)) for name in DECISIONS if name in out)
    rows = scored.select(*PAIR, reason=reason, priority=audience.priority.fill_null(0), is_eligible=is_eligible)

    rank = pl.when(pl.col("reason").is_null()).then("priority").rank("ordinal", descending=True).cast(pl.Int64)
    eligible = pl.sum("is_eligible")
    if campaign.per_merchant:
        rank, eligible = rank.over("merchant_id"), eligible.over("merchant_id")
    size = campaign.top or (campaign.share * eligible).round(9).ceil()
    by_rank = pl.when(pl.col("rank") <= size).then(pl.lit(LISTED, DECISION)).otherwise(pl.lit("size", DECISION))
    return rows.with_columns(rank=rank).select(*PAIR, "rank", decision=pl.coalesce("reason", by_rank))
