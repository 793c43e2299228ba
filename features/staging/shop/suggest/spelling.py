"""How the files write dates and decimals, where the TOML has to say so."""

from features.reading import Column, Table, shown_decimal_mark
from features.reading.spelling import ISO, UnclearDates, find_time_format, has_year
from features.staging.shop.suggest.draft import Draft
from features.staging.shop.suggest.sample import Sample

_TWO_WAYS = r"^\D*[1-9]\d{0,2}[.,]\d{3}\D*$"


def place_time_format(sample: Sample, draft: Draft) -> None:
    if not (header := draft.header("time")):
        return
    column = Column("day", "time", (header,))
    dated = sorted(set(sample.files.filter(sample.rows[header].is_not_null())))
    fitting = [_formats(sample.tables[at].having([column]), column) for at in dated] or [[ISO]]
    # One file's 31/01 settles another's 01/02. Files that disagree are each judged alone.
    formats = [form for form in fitting[0] if all(form in others for others in fitting)]
    if sample.layout and sample.layout.time_format in formats:
        draft.put("time_format", sample.layout.time_format)
    elif len(formats) > 1:
        draft.note("time_format", "AMBIGUOUS: the dates fit each of these. Take the # off the right one.")
        for form in formats:
            draft.note("time_format", "time_format = {}", form)
    elif formats != [ISO]:
        draft.put_first("time_format", formats)
    if not all(map(has_year, formats)):
        draft.note("time_format", "year = 2024  # REQUIRED: the dates have no year")


def place_decimal_mark(sample: Sample, draft: Draft) -> None:
    headers = list(filter(None, map(draft.header, ("order_total", "amount", "unit_price"))))
    columns = [Column(header, "money", (header,)) for header in headers]
    is_as_exported = sample.tables[0].cells.delimiter == "," and not any(sample.share(h, ",") for h in headers)
    if headers and is_as_exported and sample.layout and sample.layout.decimal_mark:
        draft.put("decimal_mark", sample.layout.decimal_mark)
    elif any(sample.share(header, _TWO_WAYS) for header in headers) and not any(
        shown_decimal_mark(table.having(columns)) for table in sample.tables
    ):
        draft.note("decimal_mark", "AMBIGUOUS: money such as 1.500 or 1,500 can be read two ways. Take the # off one.")
        draft.note("decimal_mark", 'decimal_mark = "."  # 1,500 is fifteen hundred')
        draft.note("decimal_mark", 'decimal_mark = ","  # 1.500 is fifteen hundred')


def _formats(table: Table, column: Column) -> list[str]:
    try:
        return [find_time_format(table, column, table.cells.sample())]
    except UnclearDates as unclear:
        return unclear.formats
