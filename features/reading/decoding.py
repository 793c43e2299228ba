"""A file's bytes as text: unzipped, decoded, and with every kind of line end as LF."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any

import charset_normalizer

from features.errors import InputError

HEAD = 1 << 16
GZIP, UTF_8 = b"\x1f\x8b", "utf-8"


@contextmanager
def open_bytes(path: Path) -> Iterator[Any]:
    try:
        with path.open("rb") as file:
            yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(GZIP) else file
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{path} is a damaged or unfinished gzip file. Copy it again.") from None
    except UnicodeError:
        raise InputError(f"{path} is not in one encoding throughout. Save it again as UTF-8.") from None


@contextmanager
def open_text(path: Path, encoding: str, errors: str = "strict") -> Iterator[IO[str]]:
    with open_bytes(path) as file:
        yield io.TextIOWrapper(file, "utf-8-sig" if is_utf_8(encoding) else encoding, errors)


def is_utf_8(encoding: str) -> bool:
    return codecs.lookup(encoding).name == UTF_8


def find_encoding(path: Path, *, top_only: bool = False) -> str:
    """Judged by the first block that is not plain ASCII, since only such a block can tell."""
    with open_bytes(path) as file:
        blocks = islice(iter(lambda: file.read(HEAD) + file.readline(HEAD), b""), 1 if top_only else None)
        block = next((block for block in blocks if not block.isascii() or b"\0" in block[:4]), b"")
    if block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or block[:100].count(0) > 2:
        return _likeliest(block[: len(block) // 2 * 2], ["utf_16", "utf_16_le", "utf_16_be"])
    with suppress(UnicodeError):
        codecs.getincrementaldecoder(UTF_8)().decode(block)
        return UTF_8
    # An accent and the letter after it also spell a rare Chinese character, so lone accents rule GBK out.
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", block)]
    if 2 * runs.count(1) >= len(runs):
        return "cp1252"
    return _likeliest(b"\n".join(line for line in block.splitlines() if not line.isascii()), ["cp1252", "gb18030"])


def _likeliest(evidence: bytes, candidates: list[str]) -> str:
    best = charset_normalizer.from_bytes(evidence, cp_isolation=candidates, threshold=10).best()
    return best.encoding if best else UTF_8
