"""Which of a table's columns the full recipe reads."""

from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from features.catalog import FEATURES
from features.catalog.encoded import ENCODED
from features.errors import InputError
from features.table.own_columns import is_category, is_number, own_columns
from features.table.selection import full_features_in


@dataclass(frozen=True)
class Columns:
    numbers: tuple[str, ...]
    # Those that are target encoded.
    categories: tuple[str, ...]

    def __bool__(self) -> bool:
        return bool(self.numbers or self.categories)

    @classmethod
    def of(cls, table: pl.DataFrame, only: Collection[str] | None = None, exclude: Collection[str] = ()) -> "Columns":
        """The catalog's and the user's own, or `only` those. An id may also go by the name of its encoding."""
        own, recipe = own_columns(table.columns), full_features_in(table.columns)
        ids, by_name = [key for key in ENCODED if key in table.columns], {one.name: key for key, one in ENCODED.items()}
        usable = {*own, *ids, *(name for name in table.columns if name in FEATURES)}
        named = {
            "features": [by_name.get(name, name) for name in only or ()],
            "exclude": [by_name.get(name, name) for name in exclude],
        }
        for argument, names in named.items():
            if wrong := [name for name in names if name not in usable]:
                raise InputError(
                    f"{argument}= names {wrong[0]!r}, which is no feature of this table. Check its spelling."
                )
        # A classic table has too little for the full recipe, unless the columns are named.
        wanted = named["features"] if only is not None else [*recipe, *ids, *own] if recipe else []
        wanted = [name for name in dict.fromkeys(wanted) if name not in named["exclude"]]
        numbers = [name for name in wanted if name not in ids and (name not in own or is_number(table[name]))]
        categories = [name for name in wanted if name in ids or (name in own and is_category(table.schema[name]))]
        return cls(tuple(numbers), tuple(categories))
