"""The platforms' exports that we know, one TOML file each. See docs/platforms.md."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import Field

from features.reading import header_key
from features.settings.loading import Section
from features.settings.mapping import Words

_PATH = re.compile(r"/|(?<=\w\w)\.(?=\w)")


class Money(Section):
    """One way to get at what was paid for goods."""

    means: str
    # The file must fill the first of these, and have each header in `needs`.
    columns: dict[str, Words]
    needs: Words = ()
    # A unit's price, which tells whether each of the `charges` is in the total.
    goods: Words = ()
    settings: dict[str, Any] = Field(default_factory=dict)


class Layout(Section):
    name: str
    # A file is of this layout if it has all the headers of any one list.
    identified_by: tuple[Words, ...]
    # For each key of [events], its headers, best first.
    columns: dict[str, Words]
    # The buyer's name, which stands in where the file has nothing better.
    names: Words = ()
    # In a ledger, who received the money: the shop for a payment, and the customer for a refund.
    payee: Words = ()
    # Blank for an order that is not paid, where there is no status.
    paid_at: Words = ()
    # The first that fits counts.
    money: tuple[Money, ...]
    # Statuses, beside the usual ones in statuses.py.
    reversed: Words = ()
    unpaid: Words = ()
    purchases: Words = ()
    # As the platform writes them. A file that shows otherwise has been through a spreadsheet.
    time_format: str | None = None
    decimal_mark: str | None = None
    footer: str | None = None
    anonymous_users: Words = ()


LAYOUTS = {
    path.stem: Layout.model_validate(tomllib.loads(path.read_text(encoding="utf-8")))
    for path in sorted(Path(__file__).parent.glob("*.toml"))
}


@cache
def recognise(header: tuple[str, ...]) -> Layout | None:
    """The layout of a file with this header. Of several that fit, the one that knows most of its columns."""
    keys = {key for cell in header for key in keys_of(cell)}

    def has(names: Iterable[str]) -> list[bool]:
        return [header_key(name) in keys for name in names]

    fitting = [layout for layout in LAYOUTS.values() if any(all(has(names)) for names in layout.identified_by)]
    return max(fitting, key=lambda layout: sum(any(has(names)) for names in layout.columns.values()), default=None)


def keys_of(header: str) -> tuple[str, str]:
    """The header's key, and that of a path's last field: `order_line/partner_id/name` is a `partner_id`."""
    fields = _PATH.split(header)
    if len(fields) > 1 and header_key(fields[-1]) in ("name", "displayname", "id"):
        fields.pop()
    return header_key(header), header_key(fields[-1])
