"""How a shop's own columns map to ours: the [events], [users] and [items] tables of the TOML."""

from features.sections import Location, Section


class Events(Section):
    path: Location
    user: str
    time: str


class Users(Section):
    path: Location
    user: str


class Items(Section):
    path: Location
    item: str
