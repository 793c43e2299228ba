"""How one file writes its numbers. Only evidence decides whether 1.200 is over a thousand, or just over one."""

# ruff: noqa: RUF001

from dataclasses import dataclass

import polars as pl

from features.errors import InputError
from features.reading.cells import scratch_database
from features.reading.opening import Table
from features.reading.source import Source

_CODES = (
    "AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP BYN BZD CAD CDF CHF "
    "CLP CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD GBP GEL GHS GIP GMD GNF GTQ GYD HKD HNL HRK HTG "
    "HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD "
    "MMK MNT MOP MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RMB RON RSD "
    "RUB RWF SAR SBD SCR SDG SEK SGD SLE SOS SRD SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH UGX USD UYU UZS VES "
    "VND VUV WST XAF XCD XOF XPF YER ZAR ZMW"
)
_WORDS = "euro eur usd gbp zł kr kč ft lei leu din ksh sfr fr tl tk dh rm rp rs s/ лв руб грн р đ د.إ ر.س"
_SHORT = "|".join(_WORDS.replace(".", r"\.").split())
_CURRENCY = rf"(?:[A-Z]{{0,3}} ?\p{{Sc}}|{_CODES.replace(' ', '|')}|(?i:{_SHORT})\.?|[R元円원])"

_MARKS = {".": ",", ",": "."}
_SPACE = r"\pZ'’"
# "5,-" is five, and no minus.
_WHOLE = rf"\d+(?:[.,][-–]?)?|\d{{1,3}}(?:[{_SPACE}]\d{{3}})+"
_EXPONENT = r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)[eE][-+]?\d\d?"


class UnclearNumbers(InputError):
    """A number such as 1.200 can be read two ways, and nothing tells which."""


@dataclass(frozen=True)
class NumberStyle:
    """The decimal `mark`, or "" if none is known. Only a table that `has_money` reads 1,200,000 and 1,200."""

    mark: str
    has_money: bool

    def patterns(self, *, strict: bool) -> dict[str, str]:
        """What parsers.sql binds. A `strict` reading must stop at a number that shows the mark to be in doubt."""
        marks = self.mark if strict and self.has_money and self.mark else ".,"
        forms = {mark: [_decimal(mark)] if mark in marks else [] for mark in _MARKS}
        forms["."].append(_WHOLE)
        if self.mark:
            forms[self.mark] += [_two_way(), _thousands(self.mark)] if self.has_money else [_two_way(self.mark)]
        return {
            "plain_number": rf"-?\d+(?:[{marks}]\d\d?)?|{_EXPONENT}",
            "point_number": _amount(*forms["."]),
            "comma_number": _amount(*forms[","] or [r"\d"]),
            "any_number": _amount(r"[\d.,\pZ'’]+"),
        }


def find_number_style(source: Source, sample: pl.DataFrame) -> NumberStyle:
    """By the first rows. With money, the whole file is asked if they leave a doubt."""
    table = source.table
    if not table.has_money:
        marks = _marks(_texts(sample, table.text_cells("integer", "number")), has_money=False)
        default = table.decimal_mark or ("" if table.cells.delimiter == ";" else ".")
        return NumberStyle(_only(marks) if marks else default, has_money=False)
    texts = _texts(sample, table.text_cells("number", "money"))
    if source.checked or (not _marks(texts) and _has_two_way(texts)):
        texts = _all_texts(source)
    mark = _only(_marks(texts)) or table.decimal_mark or ""
    if not mark and _has_two_way(texts):
        _refuse_two_way(source)
    return NumberStyle(mark, has_money=True)


def shown_decimal_mark(table: Table) -> str:
    """The decimal mark that the file's own numbers show, or "" if they show none, or both."""
    with scratch_database() as space:
        return _only(_marks(_all_texts(Source(table, space))))


def _amount(*digits: str) -> str:
    """Digits in any of these forms, among a sign, brackets, a currency and the apostrophe that guards a minus."""
    gap = r"[\pZ\t]*"
    before, after = rf"[-−+(]?{gap}", rf"{gap}[-−)]?"
    return rf"^{gap}'?{before}(?:{_CURRENCY}{gap}{before})?(?:{'|'.join(digits)}){after}(?:{gap}{_CURRENCY}{after})?$"


def _two_way(marks: str = ".,") -> str:
    return rf"[1-9]\d{{0,2}}[{marks}]\d{{3}}"


def _decimal(mark: str) -> str:
    """Numbers that show `mark` to be decimal by using it so: 12.5, 0.750, 1234.567, 1,200.500, 1,20,000.50."""
    point, group = f"[{mark}]", f"[{_MARKS[mark]}{_SPACE}]"
    grouped = rf"(?:\d{{1,3}}(?:{group}\d{{3}})*|\d\d?(?:{group}\d\d)+){group}\d{{3}}"
    return rf"\d*{point}(?:\d\d?|\d{{4,}})|(?:0\d*|\d{{4,}})?{point}\d{{3}}|{grouped}{point}\d+"


def _thousands(mark: str) -> str:
    """Numbers that show `mark` to be decimal by having the other twice: 1,200,000 and 1,20,000."""
    group = f"[{_MARKS[mark]}]"
    return rf"[1-9](?:\d{{0,2}}(?:{group}\d{{3}})+|\d?(?:{group}\d\d)+){group}\d{{3}}"


def _marks(texts: pl.Series, *, has_money: bool = True) -> list[str]:
    shows = {mark: _amount(_decimal(mark), *[_thousands(mark)] * has_money) for mark in _MARKS}
    return [mark for mark, pattern in shows.items() if texts.str.contains(pattern).any()]


def _only(marks: list[str]) -> str:
    return marks[0] if len(marks) == 1 else ""


def _has_two_way(texts: pl.Series) -> bool:
    return texts.str.contains(_amount(_two_way())).any()


def _texts(rows: pl.DataFrame, names: list[str]) -> pl.Series:
    return pl.concat([pl.Series([], dtype=pl.String), *(rows[name].cast(pl.String) for name in names)])


def _every_number(table: Table) -> str:
    return f"unnest([{', '.join(table.text_cells('number', 'money'))}]::varchar[])"


def _all_texts(source: Source) -> pl.Series:
    return source.distinct(_every_number(source.table))


def _refuse_two_way(source: Source) -> None:
    source.number()
    cells = f"select line, {_every_number(source.table)} as cell from {source.rows()}"
    first = f"select * from ({cells}) where regexp_matches(cell, $two_way) order by all limit 1"
    line, cell = source.space.database.row(first, two_way=_amount(_two_way())).values()
    raise UnclearNumbers(
        f"{source.table.path}, line {line}: the mark in {cell.strip()!r} may be decimal or may group thousands, and "
        """the other numbers do not tell. Under [events], set decimal_mark = "." or decimal_mark = ",".""",
        private=repr(cell.strip()),
    )
