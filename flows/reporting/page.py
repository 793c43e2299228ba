"""Fills a template with text, tables and charts, as one file that needs no other."""

import math
from collections import Counter
from pathlib import Path
from typing import Any

import polars as pl
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from features.catalog import ALL_FEATURES
from features.staging.log import FileReport
from flows.reporting import DEMO_NOTICE
from flows.store.runs import JobRecord

TEMPLATES = Path(__file__).with_name("templates")
NAMED_FILES = 3
HEADINGS = {
    "auc": "ROC AUC",
    "f1": "F1",
    "f2": "F2",
    "average_precision": "Avg. precision",
    "lift_top10": "Lift, top 10%",
    "psi": "PSI",
    "as_of": "Night",
    "actual": "What happened",
}


def write_page(path: Path, template: Path, **content: Any) -> None:
    """A template may extend those in TEMPLATES."""
    templates = Environment(
        loader=FileSystemLoader([template.parent, TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"cell": _cell, "heading": _heading, "percent": _percent, "whole": _whole}
    page = templates.get_template(template.name).render(content, demo_notice=DEMO_NOTICE)
    # A file's name may hold bytes that are no text.
    path.write_text(page, encoding="utf-8", errors="replace")


def in_words(feature: str, record: JobRecord) -> str:
    events, users, own = record.settings.events, record.settings.users, record.settings.features
    if feature in ALL_FEATURES:
        return ALL_FEATURES[feature].counting("order lines" if events else "purchases").in_words
    if users and feature in users.attribute_columns:
        return f"{users.attribute_columns[feature]} (a snapshot of today)"
    return events.attribute_columns[feature] if events and feature not in own else own[feature].meaning


def files_read(sources: list[FileReport]) -> pl.DataFrame:
    """One row for each role that files play, so that a year of daily files stays one row."""
    rows = []
    for role in dict.fromkeys(source.role for source in sources):
        files = [source for source in sources if source.role == role]
        names = [file.path.name.encode(errors="replace").decode() for file in files]
        more = f" and {len(names) - NAMED_FILES:,} more" if len(names) > NAMED_FILES else ""
        counts = sum((Counter(file.counts) for file in files), Counter[str]())
        rows.append(
            {"input": _heading(role), "files": ", ".join(names[:NAMED_FILES]) + more}
            | {f"rows_{what}": counts[what] for what in ("read", "kept", "rejected")}
        )
    return pl.DataFrame(rows)


def _cell(value: Any) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "\N{EN DASH}"
    return format(value, ".3f" if isinstance(value, float) else "," if isinstance(value, int) else "")


def _heading(column: str) -> str:
    return HEADINGS.get(column, column.replace("_", " ").capitalize())


def _percent(share: float | None, decimals: int = 0) -> str:
    return _cell(None) if share is None else f"{share:.{decimals}%}"


def _whole(value: float) -> str:
    return f"{value:,.0f}"
