"""The [events] table while it is being worked out."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Draft:
    """For each key, its header (or several) or its setting, and the comments to go with it."""

    values: dict[str, Any] = field(default_factory=dict)
    notes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def put(self, key: str, value: Any) -> None:
        if value:
            self.values[key] = value

    def put_first(self, key: str, headers: list[str]) -> None:
        self.put(key, headers and headers[0])

    def header(self, key: str) -> str | None:
        value = self.values.get(key)
        return value[0] if isinstance(value, list) else value

    def note(self, key: str, text: str, *quoted: object) -> None:
        """Whatever comes from the file goes in `quoted`, and fills a {} in the text."""
        self.notes[key].append(text.format(*map(toml, quoted)))


def toml(value: object) -> str:
    """On one line, and so fit for a comment too."""
    if isinstance(value, dict):
        pairs = (f"{key if re.fullmatch('[A-Za-z_]+', key) else toml(key)} = {toml(v)}" for key, v in value.items())
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(toml, value))}]"
    # JSON spells text as TOML does, but leaves these control characters bare.
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", text)
