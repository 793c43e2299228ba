"""The columns that a caller wants, and how they are found among a file's headers."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from features.errors import InputError

Kind = Literal["text", "integer", "number", "money", "flag", "time", "moment"]
_UNIT = re.compile(r"\s*(\(.*\)|\[.*\]|\sin\s.*)\s*$")
_EXPECTED = {
    "text": "text or an exact whole number",
    "integer": "a whole number",
    "number": "a number with a clear decimal mark, such as 1234.5",
    "money": "an amount such as 1234.50",
    "moment": "a time such as 2024-01-31 14:30, or one that fits time_format",
    "flag": "0 or 1 (or true, false, yes, no)",
    "time": "a date such as 2024-01-31, or one that fits time_format",
}


@dataclass(frozen=True)
class Column:
    """One column to read. Text is trimmed, a flag is a Boolean, and a time is the Date on which it falls.

    Money is a number with no default decimal mark. A moment is a Datetime: in UTC if it has a zone, else as written.
    """

    name: str
    kind: Kind
    # Its names in a file, best first; by default `name`. Case, spaces, punctuation and a trailing unit do not matter.
    headers: tuple[str, ...] = ()
    # A column that is not required is left out of the result where the file lacks it.
    required: bool = True
    # Whether a cell may be blank, which reads as null. Outside text, NA, NaN and NULL are blank too.
    blank_ok: bool = False
    # Whether a cell that cannot be read is null too, and no bad row.
    lenient: bool = False
    # Whether the caller trims its text, as it may where it has fewer cells to look at.
    keeps_spaces: bool = False
    # A SQL condition on the row's typed columns, written by this package, and what a message says is expected.
    check: str = "true"
    expected: str = ""
    # The values that the condition names.
    values: Mapping[str, object] = field(default_factory=dict, compare=False)
    # For a time or a moment: its strptime format or "unix", the year where it has none, and the zone whose days count.
    time_format: str | None = None
    year: int | None = None
    timezone: str | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return self.headers or (self.name,)

    @property
    def expectation(self) -> str:
        return self.expected or _EXPECTED[self.kind]


def optional(*columns: Column) -> tuple[Column, ...]:
    return tuple(replace(column, required=False) for column in columns)


def header_key(header: str) -> str:
    """What is left of a header without case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", header).casefold()) or header.strip()


def _key_without_unit(header: str) -> str:
    return header_key(_UNIT.sub("", header))


def header_matches(cells: Iterable[str | None], columns: Sequence[Column]) -> int:
    """How many of the columns a row names. The header is the row that names most."""
    keys = {key(cell[:200]) for cell in cells if cell for key in (header_key, _key_without_unit)}
    return sum(any(header_key(name) in keys for name in column.names) for column in columns)


def locate(path: Path | str, header: Sequence[str], columns: Sequence[Column]) -> dict[str, int]:
    """The position of each column that the file has."""
    found = {column.name: at for column in columns if (at := _position(path, header, column)) is not None}
    missing = [" or ".join(map(repr, c.names)) for c in columns if c.required and c.name not in found]
    if not missing:
        return found
    if not found:
        refuse_headerless(path, header, columns)
    # What was taken for the header may be a customer's row.
    names = f"Its header has: {', '.join(header[:100])[:1500]}."
    raise InputError(
        f"{path} has no column {', and no column '.join(missing)}. {names} "
        "Add or rename the column, or check that this is the right file.",
        private=names,
    )


def refuse_headerless(path: Path | str, header: Sequence[str], columns: Sequence[Column]) -> None:
    """Raises if the line taken for the header holds numbers, dates or addresses."""
    if any(re.fullmatch(r"[-\d.:/ ]+|.*@.*", cell) for cell in header):
        wanted = ",".join(dict.fromkeys(column.names[0] for column in columns if column.required))
        raise InputError(f"{path} has no header: line 1 holds data. Add a line that names its columns ({wanted}).")


def _position(path: Path | str, header: Sequence[str], column: Column) -> int | None:
    spellings: list[tuple[Callable[[str], str], Callable[[str], str]]]
    spellings = [(str.strip, str.strip), (header_key, header_key), (_key_without_unit, header_key)]
    for theirs, ours in spellings:
        keys = [theirs(cell) for cell in header]
        for name in column.names:
            if keys.count(ours(name)) > 1:
                raise InputError(f"{path} has more than one column named {name!r}. Remove or rename all but one.")
            if ours(name) in keys:
                return keys.index(ours(name))
    return None
