"""A shop's own export, read through the mapping in its TOML."""
