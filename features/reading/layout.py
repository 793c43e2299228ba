"""Where the table is among a file's lines: below any titles, above any footer, and in a form that we read."""

import re
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from features.errors import InputError
from features.reading.columns import Column, header_key, header_matches

# How far down a header is looked for, and how far up a footer.
HEADER_LINES, FOOTER_LINES = 100, 10
Row = Sequence[str]

# A number, a date, a time or an address: what a row of data has and a header has not.
_VALUE = re.compile(
    r"^\W*\d[\d\W]*$|\d:\d\d|\d{4}-\d\d-\d\d|\w@\w|^\W*(\d\d?[- ][A-Za-z]{3}|[A-Za-z]{3}[- ]\d\d?,?)[- ]\d\d"
)
_DATE = re.compile(r"\d[-/.]\d\d?[-/.]\d")
_MARKUP = {
    r'\{\s*"|\[\s*[\[{\]]': "JSON",
    r"<(\?xml|!doctype|!--|html|head|meta|body|style|div|table|workbook)|mime-version:": "HTML or XML",
}


def has_cells(rows: Sequence[Row]) -> bool:
    return any(map(_filled, rows))


def find_header(rows: Sequence[Row], columns: Sequence[Column]) -> tuple[int, int]:
    """The position of the header, and how many of the columns it names. Of equals, the first that is no short title."""
    filled = {at: row for at, row in enumerate(rows) if _filled(row)}
    first, usual = min(filled), median(map(_filled, filled.values()))
    required = [column for column in columns if column.required]

    def rank(at: int) -> tuple[int, bool]:
        row = filled[at]
        # A cell such as "Unit(s)" or "Order" does not make a row of data the header.
        may_be_header = at == first or not _has_value(row) or 1 < len(required) == header_matches(row, required)
        return header_matches(row, columns) if may_be_header else 0, 2 * _filled(row) > usual

    # Most files end the search at their first line.
    if columns and header_matches(filled[first], columns) == len(columns):
        return first, len(columns)
    at = max(filled, key=rank)
    return at, rank(at)[0]


def refuse_rows_above(path: Path, rows: Sequence[Row], header_at: int) -> None:
    """A header that was sorted in with its rows must not turn those above it into titles."""
    header, below = rows[header_at], [row for row in rows[header_at + 1 :] if _filled(row)]
    usual = median(map(_filled, below or [header]))
    for line, row in enumerate(rows[:header_at], 1):
        if len(row) < _filled(header) or _filled(row) < min(2, _filled(header)) or row[0].strip().endswith(":"):
            continue
        # A title's cells stand over columns of other kinds.
        misfits = {_kind(cell) for at, cell in enumerate(row) if cell.strip() and not _fits(cell, at, below)}
        if "date" in misfits or (misfits and 2 * _filled(row) <= usual):
            continue
        if _has_value(row) or (_filled(row) >= _filled(header) > 1 and not any(map(_has_value, below))):
            raise InputError(
                f"{path}, line {line} looks like a row of data, but is above the header on line {header_at + 1}. "
                "Move the header to the top, or remove the lines above it if they are titles."
            )


def count_above_footer(last_lines: Sequence[str], footer: str) -> int:
    """How many of a file's last lines are left without the footer."""
    start = max(0, len(last_lines) - FOOTER_LINES)
    return next((at for at in range(start, len(last_lines)) if footer in last_lines[at]), len(last_lines))


def refuse_markup(path: Path, top: str) -> None:
    for start, form in _MARKUP.items():
        if re.match(start, top.lstrip(), re.IGNORECASE):
            raise InputError(f"{path} holds {form}, which we do not read. Export or save it as CSV or xlsx.")


def refuse_joined_cells(path: Path, header: Row, below: Sequence[Row], columns: Sequence[Column]) -> None:
    """Names the forms in which several columns arrive as one cell."""
    if any("#" in cell and header_key(cell) == "useridmerchantid" for cell in header):
        raise InputError(
            f"{path} has two ids joined in one column, user_id#merchant_id, which we do not read. "
            "Replace each # with a comma."
        )
    cells = [max(row, key=len).strip() for row in [header, *below[:5]] if _filled(row) == 1]
    if _filled(header) > 1 or header_matches(header, columns):
        return
    if all(re.search("[,;\t|]", cell) for cell in cells):
        raise InputError(
            f"{path} has each line quoted whole, as one cell, which we do not read. A spreadsheet does that when it "
            "opens a file with the wrong separator. Export the file again, and use it without saving it from one."
        )
    if all(" " in cell for cell in cells) and any(_has_value(cell.split()) for cell in cells):
        raise InputError(
            f"{path} has columns separated or aligned with spaces, which we do not read. "
            "Save it with commas or tabs between the columns."
        )


def _filled(row: Row) -> int:
    return sum(bool(cell.strip().strip('"')) for cell in row)


def _kind(cell: str) -> str:
    return "date" if _DATE.search(cell[:200]) else "value" if _has_value([cell]) else "words"


def _fits(cell: str, at: int, rows: Sequence[Row]) -> bool:
    kinds = {_kind(row[at]) for row in rows if at < len(row) and row[at].strip()}
    return not kinds or _kind(cell) in kinds


def _has_value(row: Row) -> bool:
    return any(_VALUE.search(cell[:200]) for cell in row)
