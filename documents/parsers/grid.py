"""Find the tables, their titles and the notes around them in a sheet of cells."""

import re
from collections.abc import Iterable
from statistics import median_high
from typing import NamedTuple

from documents.parsers.blocks import Kind
from documents.parsers.outline import Cell, Outline
from documents.parsers.runs import Run, split_lines

_FIGURE = re.compile(r"[^\w]*\d[\d\W]*")
_YEAR = re.compile(r"(19|20)\d\d")
_CAPTION_ROWS = 3


class Row(NamedTuple):
    line: int
    cells: list[str]
    after_gap: bool = False

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def figures(self) -> int:
        return sum(bool(_FIGURE.fullmatch(cell)) and not _YEAR.fullmatch(cell) for cell in self.cells)


def add_grid(outline: Outline, grid: Iterable[Row], *, hidden: bool = False, multiline: bool = False) -> None:
    """With `multiline`, a line break in a cell is also one in the file."""
    rows, gap = [], False
    for row in grid:
        cells = [cell if cell.strip() else "" for cell in row.cells]
        if any(cells):
            rows.append(Row(row.line, cells, gap))
        gap = not any(cells)

    def as_cells(row: Row, columns: Iterable[int]) -> list[Cell]:
        cells, line = [], row.line
        for text in (row.cells[n] if n < len(row.cells) else "" for n in columns):
            run = Run(text, line=line, hidden=hidden)
            cells.append(split_lines(text, line, run) if multiline and "\n" in text else [run])
            line += text.count("\n") * multiline
        return cells

    def as_text(row: Row) -> list[Run]:
        return [run for cell in as_cells(row, range(len(row.cells))) for run in (*cell, Run(" "))]

    start = 0
    while start < len(rows):
        first = _table_start(rows, start)
        end = _table_end(rows, first)
        titles = rows[start:first]
        caption = [] if first == end else _caption(titles)
        for row in titles[: len(titles) - len(caption)]:
            outline.add(Kind.PARAGRAPH, as_text(row))
        if first < end:
            table = _with_one_header(rows[first:end])
            columns = sorted(_columns(*table))
            outline.add_table(
                (as_cells(row, columns) for row in table),
                caption=[run for row in caption for run in as_text(row)],
                header=len(table) > 1 and _is_header(table[0]),
            )
        start = end


def _caption(titles: list[Row]) -> list[Row]:
    caption: list[Row] = []
    for row in reversed(titles[-_CAPTION_ROWS:]):
        if sum(map(len, row.cells)) > 120:
            break
        caption.insert(0, row)
    return caption


def _table_start(rows: list[Row], start: int) -> int:
    """Skip titles, and lines like "Exported, 1 May" above a much wider table."""
    for n in range(start, len(rows)):
        filled = len(rows[n].filled)
        if filled == 2 and rows[n].cells[0] and n + 1 < len(rows):
            width = median_high(len(row.filled) for row in rows[n + 1 : n + 12])
            if width < 3 or (width == 3 and not (rows[n + 1].after_gap or rows[n].filled[0].endswith(":"))):
                return n
        elif filled > 1:
            return n
    return len(rows)


def _table_end(rows: list[Row], first: int) -> int:
    """An empty row ends a table only where notes or another header follow."""
    has_figures = False
    for n in range(first + 1, len(rows)):
        if rows[n].after_gap and n > first + 1:
            wide = next((row for row in rows[n : n + 20] if len(row.filled) > 1), None)
            if wide is None:
                return n
            titled = wide is not rows[n] and wide.filled != rows[first].filled
            if not wide.figures and (has_figures or titled or _columns(wide) - _columns(*rows[first : first + 3])):
                return n
        has_figures = rows[n].figures > 0 and (has_figures or n <= first + 3)
    return len(rows)


def _columns(*rows: Row) -> set[int]:
    return {n for row in rows for n, cell in enumerate(row.cells) if cell}


def _is_header(row: Row) -> bool:
    """Dates may head columns, but then there are many."""
    amounts = sum(
        bool(re.fullmatch(r"\W?\d[\d,]*(\.\d+)?\W?", cell)) and not _YEAR.fullmatch(cell) for cell in row.cells
    )
    return not amounts


def _with_one_header(table: list[Row]) -> list[Row]:
    """Join a header of two rows: group names such as "2023" over "Q1" and "Q2", or names over their units."""
    if len(table) < 3 or table[1].figures or not table[2].figures:
        return table
    units = not table[1].cells[0] and all(len(cell) < 8 for cell in table[1].filled)
    if not units and not _columns(table[1]) - _columns(table[0]):
        return table
    cells, group = [], ""
    for n in range(max(len(row.cells) for row in table[:2])):
        upper, lower = (row.cells[n] if n < len(row.cells) else "" for row in table[:2])
        group = upper or (group if lower else "")
        cells.append(f"{group} {lower}".strip())
    return [Row(table[1].line, cells), *table[2:]]
