"""A customer's age and gender, as T-mall's codes."""

import polars as pl

_GENDERS = {
    **dict.fromkeys(("0", "0.0", "f", "female", "w", "woman", "women", "女"), 0),
    **dict.fromkeys(("1", "1.0", "m", "male", "man", "men", "男"), 1),
}
UNKNOWN_GENDER, UNKNOWN_AGE = 2, 0
# The youngest age of T-mall's codes 1 to 7.
_AGE_FLOORS = (1, 18, 25, 30, 35, 40, 50)
_OLDEST = 120


def with_codes(users: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, int]]:
    """Also counts the cells that could not be read."""
    blank = pl.lit(None, pl.Int8)
    age = _age_code(pl.col("age")) if "age" in users else pl.col("age_range") if "age_range" in users else blank
    gender = _gender_code(pl.col("gender")) if "gender" in users else blank
    coded = users.select(pl.exclude("age", "age_range", "gender"), age_range=age, gender=gender)
    return coded, {
        "unknown_age": int((coded["age_range"] == UNKNOWN_AGE).sum()) if "age" in users else 0,
        "unknown_gender": int((coded["gender"] == UNKNOWN_GENDER).sum()),
    }


def _gender_code(text: pl.Expr) -> pl.Expr:
    return pl.when(text.is_not_null()).then(text.str.to_lowercase().replace_strict(_GENDERS, default=UNKNOWN_GENDER))


def _age_code(text: pl.Expr) -> pl.Expr:
    """Years, or a band such as 25-34 or 55+, which counts as its youngest age."""
    years = text.str.extract(r"^(\d{1,4})").cast(pl.Int32)
    code = pl.sum_horizontal(years >= floor for floor in _AGE_FLOORS)
    return pl.when(years <= _OLDEST).then(code).when(text.is_not_null()).then(UNKNOWN_AGE)
