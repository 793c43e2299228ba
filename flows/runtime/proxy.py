"""Keeps calls to this machine away from a proxy, which could not reach it."""

import os
from ipaddress import ip_address


def has_proxy() -> bool:
    return any(
        os.environ.get(name) or os.environ.get(name.upper()) for name in ("http_proxy", "https_proxy", "all_proxy")
    )


def bypass_proxy(*hosts: str) -> None:
    """Adds to the user's entries, under both spellings, for this process and its children."""
    if not has_proxy():
        return
    lower, upper = os.environ.get("no_proxy"), os.environ.get("NO_PROXY")
    for name, listed in (("no_proxy", lower or upper), ("NO_PROXY", upper or lower)):
        entries = listed.split(",") if listed else []
        # Some libraries understand "*" only when it stands alone.
        os.environ[name] = "*" if listed == "*" else ",".join(dict.fromkeys([*entries, *hosts]))


def is_local(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified
