"""Which columns say who bought, and which of their values are nobody."""

import re

import polars as pl

from features.staging.shop.ids import NOBODY
from features.staging.shop.suggest.draft import Draft
from features.staging.shop.suggest.sample import USUAL, Sample

_ADDRESS = r"^[^@\s]+@[^@\s]+\.[^@\s]+$"
_NOT_THE_BUYER = re.compile(
    r"seller|vendor|merchant|supplier|store|shop(?!per)|staff|employee|cashier|agent|sales|owner|manager|admin|driver"
    r"|(?<![a-z])(by|to|rep)(?![a-z])|verk.ufer|vende",
    re.IGNORECASE,
)
_PLACEHOLDER = (
    r"^(walk[- ]?in|cash|guest|counter|default|retail|no|anonymous|unknown|pos)([- _]?(customer|client|sale|user))?$"
    r"|^(laufkunde|laufkundschaft|barverkauf|gast|client de passage|client comptoir|invité|consumidor final|散客)$"
    r"|^(p[uú]blico (en )?general|cliente (gen[eé]rico|contado|balc[aã]o)|invitado|an[oóô]nimo|0{2,}|-1(\.0)?)$"
    r"|^(no[-_.]?e?-?mail|none|no|na|guest|unknown|anonymous|noreply|walk-?in)@"
)
# Of so many orders or more, it is no chance if they all have a few customers, or each another.
_MANY = 20


def guess_users(sample: Sample, draft: Draft) -> None:
    ids, names, phones = sample.usual("customer_id"), sample.usual("customer_name"), sample.usual("phone")
    addresses = [h for h in sample.rows.columns if sample.share(h, _ADDRESS) > 0.8 and not _NOT_THE_BUYER.search(h)]
    emails = list(dict.fromkeys([*sample.usual("email"), *addresses]))
    accounts = sample.usual("user_id")
    # Beside a customer's column, or at a till, a plain "User" is whoever served.
    if not (emails or sample.present(USUAL["customer_id"] + USUAL["customer_name"] + USUAL["till"])):
        accounts += sample.usual("user")
    cells = {
        header: _customers(sample, header) for header in dict.fromkeys([*ids, *accounts, *emails, *names, *phones])
    }
    orders = (
        sample.groups(draft.header("order")) if "order" in draft.values else pl.int_range(len(sample.rows), eager=True)
    )
    likely = _plausible(
        {header: cell for header, cell in cells.items() if cell.count()}, orders, {*accounts, *addresses}
    )
    # Guests have an address but no number.
    firm = sorted(
        (h for h in likely if h in (*ids, *accounts, *emails)),
        key=lambda header: (-cells[header].count(), "0" in cells[header]),
    )
    named = [header for header in likely if header in names and header not in firm]
    users = firm[:1]
    if not firm and named:
        if doubted := [header for header in ids if header not in likely and cells[header].n_unique() > 5]:
            draft.note("user", "No value of {} has two orders, while those of {} do.", doubted[0], named[0])
            return
        users = [header for header in likely if header in phones and cells[header].count() >= cells[named[0]].count()]
    # Two kinds of number may share a value, so only one of them is listed.
    spare = [header for header in firm[1:] if header in emails or users[0] in emails][:1]
    for header in [*spare, *(header for header in likely if header in phones and (users or not named))]:
        if (
            not users
            or (
                pl.select(pl.coalesce(cells[h] for h in users)).to_series().is_null() & cells[header].is_not_null()
            ).any()
        ):
            users.append(header)
    place_users(sample, draft, users, named)
    if "user" not in draft.values:
        others = [header for header in sample.rows.columns if re.search("(?i)name|user|cust|client|buyer|mail", header)]
        if doubtful := list(dict.fromkeys([*cells, *others])):
            draft.note("user", "None of these is clearly the customer: {}", doubtful)


def place_users(sample: Sample, draft: Draft, users: list[str], names: list[str]) -> None:
    """`names` stand in only if the `users` are blank throughout: people share names, and spell their own variously."""
    filled = [header for header in users if _customers(sample, header).count()]
    # A rounded column is kept only if there is no other, so that `check` says what is wrong with it.
    if (rounded := list(filter(sample.is_rounded, filled))) and rounded != filled:
        draft.note(
            "user", "CHECK: a spreadsheet rounded the numbers in {}. Export them as text, and add them.", rounded
        )
        users = [header for header in users if header not in rounded]
    if not filled:
        users, names = names[:1], []
        if users:
            draft.note("user", "If these are names, two customers of one name count as one.")
    if not users:
        return
    draft.put("user", users if len(users) > 1 else users[0])
    known = pl.select(pl.coalesce(_customers(sample, header) for header in users)).to_series()
    if names and (lost := (known.is_null() & sample.rows[names[0]].is_not_null()).sum()) > 0.1 * len(known):
        share = f"{lost / sample.rows[names[0]].count():.0%}"
        draft.note(
            "user", f"CHECK: {share} of the rows with a {{}} have no customer. Add it last to count them.", names[0]
        )
    nobody = [*draft.values.get("anonymous_users", ()), *(word for h in users for word in _placeholders(sample, h))]
    draft.put("anonymous_users", list(dict.fromkeys(nobody)))


def _plausible(cells: dict[str, pl.Series], orders: pl.Series, maybe_staff: set[str]) -> list[str]:
    """Without the columns that have too few values to be customers, or a new one for each order."""
    people = {header: cell.drop_nulls().n_unique() for header, cell in cells.items()}
    bought = {header: orders.filter(cell.is_not_null()).n_unique() for header, cell in cells.items()}

    def is_few(header: str) -> bool:
        is_coarser = any(
            cells[header].filter(both).n_unique() * 2 <= cell.filter(both).n_unique() < orders.filter(both).n_unique()
            for cell in cells.values()
            for both in [cell.is_not_null() & cells[header].is_not_null()]
        )
        return (people[header] <= 5 and bought[header] >= 10 * people[header] + _MANY) or (
            header in maybe_staff and is_coarser
        )

    enough = [header for header in cells if not is_few(header)]
    if any(people[header] <= 0.9 * bought[header] for header in enough):
        return [header for header in enough if people[header] < bought[header] or bought[header] < _MANY]
    return enough


def _customers(sample: Sample, header: str) -> pl.Series:
    cells = sample.rows[header].str.to_lowercase().str.strip_suffix(".0")
    return cells.set(cells.is_in([*NOBODY, *_placeholders(sample, header)]).fill_null(False), None)


def _placeholders(sample: Sample, header: str) -> list[str]:
    """The values that stand for nobody, and that staging would take for a customer."""
    cells = sample.rows[header].drop_nulls().str.to_lowercase().str.strip_suffix(".0").alias("value")
    found = set(cells.filter(cells.str.contains(_PLACEHOLDER))) - set(NOBODY)
    # Customer 0 may exist, but then does not stand out.
    runner_up = cells.filter(cells != "0").value_counts()["count"].sort().last() or 0
    return sorted(found | ({"0"} if (cells == "0").sum() > 1.5 * int(str(runner_up)) else set()))
