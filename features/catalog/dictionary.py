"""Prints docs/feature-dictionary.md: `python -m features.catalog.dictionary`."""

from features.catalog import ALL_FEATURES

INTRODUCTION = """# Feature dictionary

Every feature of the full recipe, written from the declarations in `features/catalog/` by
`python -m features.catalog.dictionary`. N and X stand for the value. A log gets those that its columns support;
[Features](features.md) explains the terms."""


def dictionary() -> str:
    sections: dict[str, str] = {}
    for feature in ALL_FEATURES.values():
        if not feature.is_intermediate:
            sections.setdefault(feature.family, f"## {feature.family.capitalize()}\n\n| Feature | Meaning |\n|---|---|")
            sections[feature.family] += f"\n| `{feature.name}` | {feature.in_words} |"
    return "\n\n".join([INTRODUCTION, *sections.values()])


if __name__ == "__main__":
    print(dictionary())
