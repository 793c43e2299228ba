"""Why a pair is on a list, in a shopkeeper's words."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import polars as pl

from flows.campaign.audiences import Audience
from flows.campaign.themes import teller

REASONS = ("reason_1", "reason_2", "reason_3")
# A theme that pushes less than this share of the strongest one is no reason.
WEAKEST_SHARE = 0.1


def list_reasons(
    listed: pl.DataFrame, scored: pl.DataFrame, audience: Audience, own_meanings: Mapping[str, str]
) -> pl.DataFrame:
    """What sets each listed pair most apart from the audience's peers. Both frames come from `score_table`."""
    peers = scored.drop("facts").filter(audience.peers)
    # Near the peers' chance, its logarithm moves by so much of the log-odds.
    scale = 1 - peers.select(pl.mean("prob")).fill_null(0).item() if audience.adds else 1

    def pushes(rows: pl.DataFrame) -> pl.DataFrame:
        own = dict((rows["pushes"].struct.unnest() * scale).to_dict())
        added = {theme: push + own.get(theme, 0) for theme, push in rows.select(**audience.adds).to_dict().items()}
        return pl.DataFrame(own | added).fill_null(0)

    ours, usual = pushes(listed), pushes(peers).mean().fill_null(0)
    return reasons(
        ours.select((pl.col(theme.name) - theme.item()) * audience.direction for theme in usual), listed, own_meanings
    )


def reasons(pushes: pl.DataFrame, rows: pl.DataFrame, own_meanings: Mapping[str, str]) -> pl.DataFrame:
    """For each row, the `facts` of the themes that push it furthest above 0."""
    says, sizes = [teller(theme, own_meanings) for theme in pushes.columns], pushes.to_numpy()
    strongest = np.argsort(-sizes, axis=1, kind="stable")
    counts = (sizes > np.maximum(WEAKEST_SHARE * sizes.max(axis=1, keepdims=True), 0)).sum(axis=1)
    said: dict[str, list[str | None]] = {name: [] for name in REASONS}
    each_facts = rows["facts"].struct.unnest().iter_rows(named=True)
    for values, themes, count in zip(each_facts, strongest.tolist(), counts.tolist(), strict=True):
        facts = defaultdict(lambda: None, values)
        told = filter(None, (says[at](facts) for at in themes[:count]))
        # By column, since Polars takes long over many short lists, and much memory.
        for column in said.values():
            column.append(next(told, None))
    return pl.DataFrame(said, dict.fromkeys(REASONS, pl.String))
