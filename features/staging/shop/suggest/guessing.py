"""The mapping of a file in no known layout, from its headers and values."""

import re

import polars as pl

from features.reading import words
from features.staging.shop.statuses import is_among, no_purchase, purchases
from features.staging.shop.suggest.draft import Draft
from features.staging.shop.suggest.sample import USUAL, Sample

_DATE = (
    r"^(\d{4}[-/.年]\d\d?[-/.月]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?\b|(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d$"
    r"|\d\d?[- ]\p{L}{3,9}[- ,]+\d\d|\p{L}{3,9}[- ]\d\d?[- ,]+\d\d)"
)
_NOT_THE_PURCHASE = re.compile(
    r"birth|dob|geburt|naissance|nacimiento|nascimento|ship|deliver|liefer|livraison|entrega|due|expir|sign|join|regist"
    r"|since|first|last|updat|modif|cancel|refund|return",
    re.IGNORECASE,
)
# A column with more values than this holds no statuses or kinds of row.
FEW = 30


def guess_time_and_order(sample: Sample, draft: Draft) -> None:
    named = [h for h in sample.usual("time") if sample.share(h, r"^\D*$|^\d\d?(:[\d:.]+ ?([AaPp][Mm])?)?$") < 0.5]
    dates = [header for header in sample.rows.columns if sample.share(header, _DATE) > 0.8]
    likely = [header for header in dates if not _NOT_THE_PURCHASE.search(header)]
    draft.put_first("time", named or (likely if len(likely) == 1 else []))
    if dates and "time" not in draft.values:
        draft.note("time", "These hold dates, but none is clearly the purchase's: {}", dates)
    draft.put_first("order", sorted(sample.usual("order"), key=sample.is_rounded))


def guess_the_rest(sample: Sample, draft: Draft) -> None:
    place_item(sample, draft, sample.usual("item"))
    for key in ("category", "brand"):
        draft.put_first(key, sample.usual(key))
    for key in ("cancelled", "consent"):
        draft.put_first(key, sample.present(USUAL[key]))
    flags = {*words.YES, *words.NO}
    undone = [header for header in sample.usual("undone") if {v.lower() for v in sample.values(header)} <= flags]
    if "cancelled" not in draft.values:
        draft.put_first("cancelled", undone)
    draft.put_first("quantity", list(filter(sample.is_numeric, sample.usual("quantity"))))
    if "order" in draft.values:
        # It is read with the same time_format.
        times = [
            header
            for header in sample.usual("updated_at")
            if _shape(sample, header) == _shape(sample, draft.header("time"))
        ]
        draft.put_first("updated_at", times)
    _guess_merchant(sample, draft)
    guess_status(sample, draft)


def place_item(sample: Sample, draft: Draft, headers: list[str]) -> None:
    """The fullest, since not every product has a code."""
    lines = sample.groups(draft.header("order") or draft.header("time"))
    usable = [
        header for header in headers if not sample.is_rounded(header) and not _counts_lines(sample, header, lines)
    ]
    repeating = [header for header in usable if sample.rows[header].drop_nulls().is_duplicated().any()]
    candidates = repeating if repeating and len(sample.rows) > FEW else usable
    draft.put_first("item", sorted(candidates, key=lambda header: sample.rows[header].null_count()))
    if headers and not usable:
        draft.note("item", "Line numbers, or ids that a spreadsheet rounded, are no product: {}", headers)


def _counts_lines(sample: Sample, header: str, lines: pl.Series) -> bool:
    numbers = pl.DataFrame([lines, sample.rows[header].cast(pl.Float64, strict=False).alias("number")]).drop_nulls()
    starts = numbers.group_by("group").min()["number"]
    return sample.share(header, r"^\d{1,3}(\.0)?$") == 1 and (starts == 1).sum() > 0.9 * len(starts)


def _shape(sample: Sample, header: str | None) -> set[str]:
    """The separators of its dates, and whether the year comes first."""
    cells = sample.rows[header].drop_nulls() if header else pl.Series([], dtype=pl.String)
    return set(cells.str.extract(r"^([^ T]*)").str.replace(r"^\d{4}\b", "y").str.replace_all(r"\d", ""))


def _guess_merchant(sample: Sample, draft: Draft) -> None:
    # A row without a merchant would be lost.
    draft.put_first("merchant", [header for header in sample.usual("merchant") if not sample.rows[header].null_count()])
    if "merchant" not in draft.values and (branches := sample.usual("merchant", "branch")):
        draft.note("merchant", "Map {} only if buying from another one does not count as coming back.", branches[0])


def guess_status(sample: Sample, draft: Draft) -> None:
    """Of several status columns, the one that leaves most rows out."""
    excluded, paid = no_purchase(()), purchases(())

    def left_out(header: str) -> pl.Series:
        return sample.rows[header].is_in([v for v in sample.values(header) if is_among(v, excluded)]).fill_null(False)

    def reads_like_statuses(header: str) -> bool:
        values = sample.values(header)
        return len(values) <= FEW and any(is_among(v, paid) for v in values) and left_out(header).any()

    candidates = list(dict.fromkeys([*sample.usual("status"), *filter(reads_like_statuses, sample.rows.columns)]))
    candidates.sort(key=lambda header: -left_out(header).sum())
    draft.put_first("status", candidates)
    for other in candidates[1:]:
        if (left_out(other) & ~left_out(candidates[0])).any():
            kept = [value for value in sample.values(other) if not is_among(value, excluded)]
            if len(kept) <= FEW:
                draft.put("keep_rows", [{**draft.values.get("keep_rows", [{}])[0], other: [*kept, ""]}])
                draft.note(
                    "keep_rows", "CHECK: {} is a second status. A value that is not listed here is no purchase.", other
                )
