"""Grouping many small files, since a query for each would cost far more than their rows."""

import os
from collections.abc import Hashable, Sequence
from dataclasses import replace

import xxhash

from features.reading import shape_of
from features.staging.dataset import Dataset, InputFile

FEWEST_FILES, SMALL_BYTES = 16, 4_000_000
USUAL_FILES, MOST_BYTES = 256, 64_000_000

Batch = tuple[InputFile, ...]


def in_batches(dataset: Dataset, files: Sequence[InputFile]) -> list[Batch]:
    """A hash of a file's name decides whether a batch ends there, so a file that comes or goes changes one batch."""
    sizes = {file: file.path.stat().st_size for file in files if dataset.reads_batches and file.role == "events"}
    if sum(size < SMALL_BYTES for size in sizes.values()) < FEWEST_FILES:
        return [(file,) for file in files]
    batches: list[list[InputFile]] = []
    unfinished: dict[Hashable, tuple[list[InputFile], int]] = {}
    for file in files:
        shape = shape_of(file.path) if sizes.get(file, SMALL_BYTES) < SMALL_BYTES else None
        batch, size = unfinished.pop(shape, ([], 0))
        if not batch:
            batches.append(batch)
        batch.append(file)
        if shape and size < MOST_BYTES and xxhash.xxh32_intdigest(os.fsencode(file.path.name)) % USUAL_FILES:
            unfinished[shape] = batch, size + sizes[file]
    return list(map(tuple, batches))


def as_one(batch: Batch) -> InputFile:
    return replace(batch[0], others=tuple(file.path for file in batch[1:]))
