"""Prints docs/feature-dictionary.md: `python -m features.catalog.dictionary`."""

from features.catalog import ALL_FEATURES, Feature

INTRODUCTION = """# Feature dictionary

Every feature of the full recipe, written from the declarations in `features/catalog/` by
`python -m features.catalog.dictionary`. N and X stand for the value. A log gets those that its columns support;
[Features](features.md) explains the terms."""


def dictionary() -> str:
    families: dict[str, list[Feature]] = {}
    for feature in ALL_FEATURES.values():
        if not feature.is_ingredient:
            families.setdefault(feature.family, []).append(feature)
    sections = [
        f"## {family.capitalize()}\n\n| Feature | Meaning |\n|---|---|\n"
        + "\n".join(f"| `{feature.name}` | {feature.in_words} |" for feature in features)
        for family, features in families.items()
    ]
    return "\n\n".join([INTRODUCTION, *sections])


if __name__ == "__main__":
    print(dictionary())
