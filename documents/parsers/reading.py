"""Read a file of any format, in bounded parts that can be stored between two runs."""

import json
from dataclasses import replace
from importlib import import_module
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from documents.parsers import limits
from documents.parsers.blocks import Block, Kind, Parsed, Unreadable
from documents.parsers.detection import Format, detect
from documents.parsers.options import Options
from documents.parsers.runs import one_line

__all__ = ["Options", "Part", "assemble", "parse", "read"]

# Each is loaded when first needed, so that no file pays for the libraries of another format.
_WHOLE_FILE_PARSERS = {
    Format.MARKDOWN: ("markdown", "parse_markdown"),
    Format.TEXT: ("text", "parse_text"),
    Format.HTML: ("html", "parse_html"),
}


class Part(NamedTuple):
    data: dict[str, Any]  # plain JSON, without NUL
    next: int | None  # where the following part starts; None after the last
    total: int  # in the unit of `next`


def read(path: Path, name: str, start: int, options: Options) -> Part:
    """Read one part of the file at `path`, which its owner calls `name`. The first starts at 0."""
    limits.check(path.stat().st_size, limits.MAX_BYTES, "bytes")
    found = detect(path, name)
    if found not in _WHOLE_FILE_PARSERS:
        raise Unreadable(f"{found} files are not read yet.")
    module, function = _WHOLE_FILE_PARSERS[found]
    parsed = _tidy(getattr(import_module(f"documents.parsers.{module}"), function)(path.read_bytes()))
    return Part(json.loads(json.dumps(parsed, default=vars)), None, 1)


def assemble(parts: list[dict[str, Any]], name: str) -> Parsed:
    """Make the document from the `data` of all its parts, in order."""
    parsed = Parsed(**parts[0] | {"blocks": [Block.from_json(block) for block in parts[0]["blocks"]]})
    if not parsed.blocks:
        raise Unreadable("The file has no text. Check that it is the right file and was saved completely.")
    heading = next((block.text for block in parsed.blocks if block.kind is Kind.HEADING), "")
    return replace(parsed, title=parsed.title or heading or one_line(PurePath(name).stem))


def parse(path: Path, name: str, options: Options) -> Parsed:
    parts = []
    start: int | None = 0
    while start is not None:
        data, start, _ = read(path, name, start, options)
        parts.append(data)
    return assemble(parts, name)


def _tidy(parsed: Parsed) -> Parsed:
    """Blocks are clean from the start; this cleans the rest."""
    return replace(
        parsed,
        title=one_line(parsed.title),
        metadata={one_line(key).lower(): one_line(value) for key, value in parsed.metadata.items()},
        warnings=[one_line(warning) for warning in parsed.warnings],
    )
