"""The mapping of a platform's export, from its layout."""

from features.settings.mapping import NEED_MONEY, NEED_ORDER, Words
from features.staging.shop.layouts import Layout, Money
from features.staging.shop.suggest.customers import guess_users, place_users
from features.staging.shop.suggest.draft import Draft
from features.staging.shop.suggest.guessing import FEW, guess_status, guess_time_and_order, place_item
from features.staging.shop.suggest.money import LINE_MONEY, charges_within, guess_money
from features.staging.shop.suggest.sample import Sample

# Blank until something happens, so a later file may fill them.
_SELDOM_FILLED = ("cancelled", "discount", "refund", "order_discount", "order_refund", "consent")
_SUMS = ("discount", "refund", "order_discount", "order_refund")


def place_known(sample: Sample, layout: Layout, draft: Draft) -> None:
    money = next((money for money in layout.money if _fits(sample, money)), None)
    draft.values |= money.settings if money else {}
    events = sample.only(sample.fitting(draft.values["keep_rows"])) if "keep_rows" in draft.values else sample
    for key, names in (layout.columns | (money.columns if money else {})).items():
        _place(events if key == "item" else sample, draft, key, names)
    if "status" not in draft.values:
        draft.put("keep_rows", [{header: ["*"]} for header in sample.filled(layout.paid_at)[:1]])
    draft.put("footer", layout.footer)
    if money:
        draft.note("money", money.means)
        _keep_included_charges(sample, draft, money)
    _drop_other_currencies(sample, draft)
    _guess_renamed(sample, draft)
    if not money and not layout.payee:
        guess_money(sample, draft)
    _drop_unsupported(draft)
    users = sample.present(layout.columns["user"])
    draft.put(
        "anonymous_users", [word for word in layout.anonymous_users if any(word in sample.rows[h] for h in users)]
    )
    if layout.payee:
        users = _ledger_users(sample, layout, draft, users)
    place_users(sample, draft, users, sample.filled(layout.names))
    if "user" not in draft.values and not layout.payee:
        guess_users(sample, draft)
        if "user" not in draft.values:
            draft.note("user", "Export it again with the buyer in it, as {}.", layout.columns["user"][0])


def _guess_renamed(sample: Sample, draft: Draft) -> None:
    """Some exporters let a shop rename its columns."""
    guessed = Draft()
    guess_time_and_order(sample, guessed)
    guess_status(sample, guessed)
    for key in {"time", "order", "status"} - draft.values.keys():
        draft.put(key, guessed.values.get(key))


def _fits(sample: Sample, money: Money) -> bool:
    main = sample.filled(next(iter(money.columns.values())))
    return bool(main) and len(sample.present(money.needs)) == len(money.needs)


def _place(sample: Sample, draft: Draft, key: str, names: Words) -> None:
    headers = sample.filled(names) or (sample.present(names) if key in _SELDOM_FILLED else [])
    if key == "item":
        place_item(sample, draft, headers)
    elif key == "charges":
        draft.put(key, sample.present(names))
    elif key in _SUMS and headers and sample.rows[headers[0]].count() and not sample.is_numeric(headers[0]):
        draft.note("money", "CHECK: {} holds words, so it is not taken off.", headers[0])
    elif key != "user":
        draft.put_first(key, headers)


def _keep_included_charges(sample: Sample, draft: Draft, money: Money) -> None:
    total, charges = draft.header("order_total"), draft.values.get("charges")
    if total and charges and (goods := sample.filled(money.goods)):
        included = charges_within(
            sample.numbers(total), sample.numbers(goods[0]), {h: sample.numbers(h) for h in charges}
        )
        if included is not None:
            del draft.values["charges"]
            # A charge that these rows lack may come in a later file.
            draft.put(
                "charges", [header for header in charges if header in included or not sample.numbers(header).sum()]
            )


def _drop_other_currencies(sample: Sample, draft: Draft) -> None:
    """Beside a converted total, postage and refunds may still be in the buyer's currency."""
    if not (total := draft.header("order_total")):
        return

    def signs(header: str) -> set[str]:
        return set(sample.rows[header].str.extract(r"(\p{Lu}*\p{Sc}|\p{Lu}{3})").drop_nulls())

    for key in ("charges", *_SUMS):
        if (header := draft.header(key)) and signs(total) and signs(header) - signs(total):
            draft.note("money", "CHECK: {} is in other currencies, so it is not taken off.", draft.values.pop(key))


def _drop_unsupported(draft: Draft) -> None:
    """A trimmed export may lack the columns that others depend on."""
    values = draft.values
    if "order" not in values and (dropped := [values.pop(key) for key in NEED_ORDER if key in values]):
        draft.note("money", "CHECK: {} cannot be used without the order's number.", dropped)
    if not values.keys() & {"order_total", *LINE_MONEY}:
        for key in (*NEED_MONEY, "currency"):
            values.pop(key, None)


def _ledger_users(sample: Sample, layout: Layout, draft: Draft, payers: list[str]) -> list[str]:
    """With the shop's own address as nobody, the first of payer and payee is the customer."""
    if "keep_rows" not in draft.values:
        draft.note("user", 'A ledger also holds the shop\'s own spending. Download it with "Balance Impact".')
        return []
    received = draft.values["keep_rows"][0]
    # A kind of payment that we do not know must not vanish without a word.
    credits = sample.only(sample.fitting([{"Balance Impact": ["Credit"]}]) & ~sample.fitting([received]))
    if others := credits.values(sample.present(["Type"])[0]):
        draft.note("keep_rows", "CHECK: money also came in under these types. Add any that is a sale: {}", others[:FEW])
    if not (payees := sample.filled(layout.payee)):
        draft.put("keep_rows", [received])
        draft.note("user", "CHECK: refunds are left out, since no column says who received them.")
        return payers
    draft.put("anonymous_users", sample.only(sample.fitting([received])).values(payees[0]))
    return [*payers, payees[0]]
