"""The column that says what kind of row each is: an event's name, or a ledger's type."""

import re

from features.settings.mapping import USUAL_ACTIONS, Action
from features.staging.shop.suggest.draft import Draft
from features.staging.shop.suggest.guessing import FEW
from features.staging.shop.suggest.sample import Sample

_SALES = (
    "sale",
    "sales",
    "invoice",
    "sales receipt",
    "charge",
    "verkauf",
    "rechnung",
    "vente",
    "venta",
    "venda",
    "销售",
)
_RETURNS = (
    "returns",
    "returned",
    "refunded",
    "partial refund",
    "credit note",
    "credit memo",
    "sales return",
    "retoure",
)
_RETURNS_ABROAD = (
    "gutschrift",
    "retour",
    "avoir",
    "remboursement",
    "devolución",
    "devolucion",
    "devolução",
    "退货",
    "退款",
)
_NO_TRADE = ("payout", "fee", "stripe_fee", "withdrawal", "deposit", "expense", "adjustment", "quote", "estimate")
_KIND_OF_ROW = re.compile(r"type|kind|typ$|tipo|belegart|类型", re.IGNORECASE)


def guess_action(sample: Sample, draft: Draft) -> None:
    named = [header for header in sample.usual("action") if len(sample.values(header)) <= 10 * FEW]
    others = [header for header in sample.rows.columns if header not in draft.values.values()]
    draft.put_first("action", named or [header for header in others if _tells_rows_apart(sample, draft, header)])


def place_actions(sample: Sample, draft: Draft) -> None:
    if not (header := draft.header("action")):
        return
    meanings = _meanings(sample, header)
    if sample.layout:
        # A platform's other events are known to be no purchases.
        meanings = {word: action if action and word not in _SALES else "ignore" for word, action in meanings.items()}
        meanings = {word: action for action, words in USUAL_ACTIONS.items() for word in words if "_" in word} | meanings
        meanings |= {"purchase": "buy", "refund": "return"}
    listed = {action: [word for word in meanings if meanings[word] == action] for action in USUAL_ACTIONS}
    draft.put("actions", {action: words for action, words in listed.items() if words})
    if "actions" not in draft.values:
        draft.note(
            "actions", "actions = {{ click = [], cart = [], buy = [], favorite = [], return = [], ignore = [] }}"
        )
    if unknown := [word for word in meanings if not meanings[word]]:
        draft.note("actions", "COULD NOT PLACE these actions; add each to `actions`: {}", unknown[:FEW])
    if sample.rows[header].null_count():
        draft.note(
            "actions", "COULD NOT PLACE the rows whose {} is blank. Fill it in, or make returns negative.", header
        )


def _meanings(sample: Sample, header: str) -> dict[str, Action | None]:
    known: dict[str, Action] = {word: action for action, words in USUAL_ACTIONS.items() for word in words}
    more: dict[Action, tuple[str, ...]] = {"buy": _SALES, "return": _RETURNS + _RETURNS_ABROAD, "ignore": _NO_TRADE}
    known |= {word: action for action, words in more.items() for word in words}
    seen = sorted({value.lower() for value in sample.values(header)})
    # Beside a sale, a payment may be the same money again.
    if not any(known.get(word) == "buy" for word in seen):
        known["payment"] = "buy"
    return {word: known.get(word) for word in seen}


def _tells_rows_apart(sample: Sample, draft: Draft, header: str) -> bool:
    """Whether to ignore the column would make purchases of rows that are none."""
    if not 0 < len(sample.values(header)) <= FEW:
        return False
    meanings = _meanings(sample, header)
    actions = set(meanings.values())
    if not _KIND_OF_ROW.search(header):
        return {"buy"} < actions and None not in actions
    if actions - {"buy", "return", None} or meanings.get("payment", "buy") is None:
        return True
    if "return" in actions:
        # Returns that are negative need no telling.
        returns = sample.fitting([{header: [word for word in meanings if meanings[word] == "return"]}])
        signed = filter(None, map(draft.header, ("quantity", "amount", "order_total")))
        is_complete = None not in actions and not sample.rows[header].null_count()
        return is_complete or not any(sample.is_negative(column).filter(returns).all() for column in signed)
    return header.lower() == "type" and sample.share(header, r"^\d$") == 1
