"""The tables beside the log: users, items, labelled pairs and pairs to score."""

from pathlib import Path

import polars as pl

from features.engine.database import ResourceBudget
from features.errors import InputError
from features.reading import Reading, read_table
from features.schema import PAIR
from features.settings import Settings
from features.staging.file_cache import ParseResult
from features.staging.layouts import ONE_SHOP, InputFile, lowercases, open_input, section_of

TABLE = "table.parquet"
KEYS = {"users": ["user_id"], "items": ["item_id"], "labels": list(PAIR)}
_CONFLICTS = {
    "users": "one user has two profiles",
    "items": "one item has two entries",
    "labels": "one pair has two labels",
}
_GENDERS = {
    **dict.fromkeys(("0", "0.0", "f", "female", "w", "woman", "women", "女"), 0),
    **dict.fromkeys(("1", "1.0", "m", "male", "man", "men", "男"), 1),
}
UNKNOWN_GENDER, UNKNOWN_AGE = 2, 0
# The youngest age of T-mall's codes 1 to 7.
_AGE_FLOORS = (1, 18, 25, 30, 35, 40, 50)
_OLDEST = 120


def parse_table(settings: Settings, file: InputFile, folder: Path, budget: ResourceBudget) -> ParseResult:
    columns, section = open_input(settings, file).columns, section_of(settings, file.role)

    def read(*, numbered: bool) -> tuple[Reading, pl.DataFrame]:
        encoding = section.encoding if section else None
        reading = read_table(
            file.path, columns, numbered=numbered, max_bad_rows=settings.max_bad_rows, encoding=encoding
        )
        return reading, _in_our_terms(settings, file, reading.frame)

    reading, rows = read(numbered=False)
    counts = _changes(reading.frame, rows)
    if key := KEYS.get(file.role):
        keyed = rows.drop_nulls(key)
        distinct = keyed.unique(maintain_order=True)
        if distinct.select(key).is_duplicated().any():
            refuse_conflict(file.path, file.role, read(numbered=True)[1].drop_nulls(key))
        counts |= {"no_id": rows.height - keyed.height, "duplicates": keyed.height - distinct.height}
        rows = distinct
    write_table(rows, file.role, folder / TABLE)
    return ParseResult(reading.frame.height, reading.rejects, counts, {})


def write_table(rows: pl.DataFrame, role: str, path: Path) -> None:
    if role in ("labels", "pairs"):
        rows = rows.with_columns(position=pl.int_range(pl.len(), dtype=pl.Int64))
    codes = {name: pl.Int8 for name in ("label", "age_range", "gender") if name in rows}
    rows.cast(codes).write_parquet(path)  # type: ignore[arg-type]


def refuse_conflict(path: Path, role: str, rows: pl.DataFrame) -> None:
    """Raises if two of the rows, each with its `line`, say different things about one key."""
    distinct = rows.unique(pl.exclude("line"), keep="first", maintain_order=True)
    clashes = distinct.group_by(KEYS[role], maintain_order=True).agg("line").filter(pl.col("line").list.len() > 1)
    if clashes.height:
        first, second = clashes["line"][0][:2]
        raise InputError(f"{path}, line {first} and line {second}: {_CONFLICTS[role]}. Remove the wrong line.")


def _in_our_terms(settings: Settings, file: InputFile, rows: pl.DataFrame) -> pl.DataFrame:
    if not settings.events:
        return rows
    if lowercases(settings) and "user_id" in rows:
        rows = rows.with_columns(pl.col("user_id").str.to_lowercase())
    if file.role == "pairs" and "merchant_id" not in rows:
        return rows.with_columns(merchant_id=pl.lit(ONE_SHOP))
    if file.role == "users":
        blank = pl.lit(None, pl.Int8)
        age = _age_code(pl.col("age")) if "age" in rows else pl.col("age_range") if "age_range" in rows else blank
        gender = _gender_code(pl.col("gender")) if "gender" in rows else blank
        return rows.select(pl.exclude("age", "age_range", "gender"), age_range=age, gender=gender)
    return rows


def _changes(read: pl.DataFrame, ours: pl.DataFrame) -> dict[str, int]:
    counts = {"lowercased": (read["user_id"] != ours["user_id"]).sum()} if "user_id" in read else {}
    if "age" in read:
        counts["unknown_age"] = (ours["age_range"] == UNKNOWN_AGE).sum()
    if read.schema.get("gender") == pl.String:
        counts["unknown_gender"] = (ours["gender"] == UNKNOWN_GENDER).sum()
    return {reason: int(count) for reason, count in counts.items()}


def _gender_code(text: pl.Expr) -> pl.Expr:
    return pl.when(text.is_not_null()).then(text.str.to_lowercase().replace_strict(_GENDERS, default=UNKNOWN_GENDER))


def _age_code(text: pl.Expr) -> pl.Expr:
    """Years, or a band such as 25-34 or 55+, which counts as its youngest age."""
    years = text.str.extract(r"^(\d{1,4})").cast(pl.Int32)
    code = pl.sum_horizontal(years >= floor for floor in _AGE_FLOORS)
    return pl.when(years <= _OLDEST).then(code).when(text.is_not_null()).then(UNKNOWN_AGE)
