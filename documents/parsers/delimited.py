"""CSV and TSV, with any of the usual delimiters."""

import csv
import re
from collections import Counter
from collections.abc import Iterator

from documents.parsers import limits
from documents.parsers.blocks import Parsed
from documents.parsers.decoding import decode
from documents.parsers.grid import Row, add_grid
from documents.parsers.outline import Outline

_DELIMITERS = "\t;|,"  # on a tie the first wins, since commas are common inside values
_SAMPLE_LINES = 200

csv.field_size_limit(limits.MAX_BYTES)


def parse_delimited(data: bytes) -> Parsed:
    lines = re.findall(r"[^\n]*\n|[^\n]+", decode(data).replace("\x00", ""))
    if lines and lines[0].startswith("```"):  # copied from a chat or a wiki
        lines = ["\n" if line.startswith("```") else line for line in lines]
    if declared := lines and re.fullmatch(r'"?sep=(.)"?\n', lines[0]):  # Excel's own hint
        delimiter, lines[0] = declared[1], "\n"
    else:
        delimiter = max(_DELIMITERS, key=lambda candidate: _regularity(lines[:_SAMPLE_LINES], candidate))
    limits.check(sum(line.count(delimiter) + 1 for line in lines), limits.MAX_CELLS, "cells")
    stray: list[int] = []
    outline = Outline()
    add_grid(outline, _rows(lines, delimiter, stray), multiline=True)
    listed = ", ".join(map(str, stray[:10])) + (" and more" if stray[10:] else "")
    warnings = [f"Unmatched quotation marks were read as text on line {listed}. Check those rows."] if stray else []
    return Parsed(outline.blocks, warnings=warnings)


def _regularity(lines: list[str], delimiter: str) -> float:
    """How many rows the delimiter cuts into the same number of cells."""
    stray: list[int] = []
    widths = Counter(len(row.cells) for row in _rows(lines, delimiter, stray) if row.cells)
    cut = [count for width, count in widths.items() if width > 1]
    return max(cut) + (sum(cut) - len(stray)) / 2 if cut else 0


def _rows(lines: list[str], delimiter: str, stray: list[int]) -> Iterator[Row]:
    """A stray quotation mark would swallow all rows after it; its line is noted in `stray` and split as it is."""
    done = 0
    while done < len(lines):
        start = done
        rest = (lines[n] for n in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                yield Row(done + 1, cells)
                done = start + reader.line_num
        except csv.Error:
            line = lines[done].rstrip("\n")
            done += 1
            if line.count('"') % 2:
                stray.append(done)
                yield Row(done, line.split(delimiter))
            else:
                yield Row(done, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
