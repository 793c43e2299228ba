"""A database's URL, from the environment. Its password goes to the driver and nowhere else."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from urllib.parse import parse_qsl, quote, unquote, urlencode

from features.errors import InputError

Dialect = Literal["postgresql", "sqlite"]
# Without them, a night would wait for hours on a server that has gone away.
PATIENCE = {"connect_timeout": "30", "keepalives_idle": "60", "keepalives_interval": "10", "keepalives_count": "6"}
# A password is often pasted with its @, / or ? as they are, so it runs to the last @ before the parameters.
_POSTGRESQL = re.compile(
    r"postgres(ql)?(\+\w+)?://((?P<user>[^:/?]*)(:(?P<password>.*?))?@)?(?P<place>[^@?]*)(\?(?P<options>\w+=.*))?"
)
_SQLITE = re.compile(r"(sqlite(\+\w+)?:///|file:)(?P<path>[^?]+)(\?.*)?")


@dataclass(frozen=True)
class Address:
    variable: str
    dialect: Dialect
    # Tells one database from another. For SQLite it is the file.
    place: str
    url: str = field(default="", repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)

    @classmethod
    def of(cls, variable: str) -> "Address":
        if not re.fullmatch(r"\w+", variable):
            raise InputError("Put the database's URL in an environment variable, and give the name of that.")
        if not (url := os.environ.get(variable, "").strip()):
            raise InputError(f"The environment variable {variable} is not set. Set it to the database's URL.")
        if found := _SQLITE.fullmatch(url):
            return cls(variable, "sqlite", str(Path(unquote(found["path"])).expanduser().absolute()))
        if not (found := _POSTGRESQL.fullmatch(url)):
            raise InputError(
                f"{variable} holds no URL that we know. "
                "Write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE or sqlite:///FILE."
            )
        user, typed = unquote(found["user"] or ""), found["password"] or ""
        options = PATIENCE | dict(parse_qsl((found["options"] or "").replace("+", "%2B")))
        options |= {key: value for key, value in (("user", user), ("password", unquote(typed))) if value}
        secrets = [typed, *(value for key, value in options.items() if "password" in key)]
        return cls(
            variable,
            "postgresql",
            str([found["place"], *(options.get(key) for key in ("user", "host", "port", "dbname", "options"))]),
            f"postgresql://{found['place']}?{urlencode(options, quote_via=quote)}",
            tuple(form for secret in secrets if secret for form in (quote(secret, safe=""), secret)),
        )

    def __str__(self) -> str:
        return f"the database at {self.variable}"

    def without_password(self, text: str) -> str:
        for secret in self.secrets:
            text = text.replace(secret, "***")
        return text
