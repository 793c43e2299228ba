"""A shop's attributes and a user's own features, as declarations like the catalog's."""

import re
from dataclasses import dataclass

from features.catalog import ALL_FEATURES
from features.catalog.buyers import BRAND, CATEGORY, ITEM
from features.catalog.declaration import MERCHANT, PAIR, USER, Feature, Summary
from features.engine.aggregates import aggregate_type, is_keyword
from features.engine.database import quoted
from features.errors import InputError
from features.schema import ACTIONS, TABLE_COLUMNS
from features.settings import Settings

FAMILY = "own"
SUBJECTS = {subject.name: subject for subject in (USER, PAIR, MERCHANT, ITEM, CATEGORY, BRAND)}
# What a table's own SQL calls things.
_INNER_NAMES = (
    "snapshot_id",
    "bucket",
    "day",
    "ago",
    "user_name",
    "merchant_name",
    "item_name",
    "category_name",
    "brand_name",
)
# The columns of sql/intermediate/own_events.sql, each with its type and what the log must have for it.
_COLUMNS = {
    **{"day": ("date", ""), "cutoff": ("date", ""), "days_ago": ("integer", ""), "action": ("varchar", "")},
    **{kind: ("varchar", kind) for kind in ("merchant", "item", "category", "brand")},
    **{"user_key": ("bigint", ""), "order_key": ("ubigint", "orders")},
    **{name: ("double", name) for name in ("quantity", "amount")},
}


@dataclass(frozen=True)
class Own:
    features: tuple[Feature, ...] = ()
    # Each attribute of the log by its column, with the quoted name that an own feature reads it by.
    aliases: tuple[tuple[str, str], ...] = ()
    # The names of those whose SQL the user wrote.
    declared: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.features)

    @classmethod
    def of(cls, settings: Settings, has: frozenset[str]) -> "Own":
        """Raises if an own feature is wrong, without reading any event."""
        of_events = settings.events.attribute_columns if settings.events else {}
        taken = {*_COLUMNS, *_INNER_NAMES, *TABLE_COLUMNS}
        aliases = {name: name if header.lower() in taken else header for name, header in of_events.items()}
        columns = {name: kind for name, (kind, needs) in _COLUMNS.items() if not needs or needs in has}
        columns |= dict.fromkeys(aliases.values(), "varchar")
        features = [
            _latest(name, header, aliases[name])
            if name in aliases
            else Feature(name, FAMILY, name, header, type="varchar")
            for name, header in settings.attributes.items()
        ]
        for name, own in settings.features.items():
            setting, subject = f"[features.{name}]", SUBJECTS[own.subject]
            if name in {*ALL_FEATURES, *taken, *settings.attributes, *map(str.lower, aliases.values())} or is_keyword(
                name
            ):
                raise InputError(f"{setting} has the name of another column, or a word of SQL's. Rename it.")
            if unknown := set(re.findall(r"(?i:\baction)\s*(?:=|!=|<>)\s*'([^']*)'", own.sql)) - {*ACTIONS, "return"}:
                raise InputError(f"{setting} asks for the action {min(unknown)!r}. Use {', '.join(ACTIONS)} or return.")
            if subject is not PAIR and subject.needs and subject.needs not in has:
                raise InputError(f"{setting} is of the {subject.name}, which the log lacks. Map it under [events].")
            kind = aggregate_type(own.sql, columns, f"`sql` under {setting}")
            features.append(Feature(name, FAMILY, f"\n{own.sql}\n", own.meaning, _events_of(own.subject), type=kind))
        return cls(
            tuple(features), tuple((name, quoted(alias)) for name, alias in aliases.items()), tuple(settings.features)
        )


def _events_of(subject: str) -> Summary:
    return Summary(SUBJECTS[subject], "own_events", reads_events=SUBJECTS[subject].spans_buckets)


def _latest(name: str, header: str, alias: str) -> Feature:
    """The last value that was not blank. Of one day's, the same one whatever the order of the rows."""
    value = quoted(alias)
    sql = f"(max({{'day': day, 'value': {value}}}) filter ({value} is not null)).value"
    return Feature(name, FAMILY, sql, header, _events_of("pair"), type="varchar")
