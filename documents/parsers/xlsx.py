"""Excel. Each sheet is a section, and a row's number is its line."""

import re
import warnings
from collections.abc import Iterator
from io import BytesIO
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils import range_boundaries

from documents.parsers import limits
from documents.parsers.blocks import Kind, Parsed
from documents.parsers.grid import Row, add_grid
from documents.parsers.outline import Outline
from documents.parsers.runs import Run
from documents.parsers.xlsx_formats import displayed
from documents.parsers.xlsx_hiding import Hidden, hidden_in

_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_NOT_CALCULATED = re.compile(rb"</f>(?:</c>|<v ?/>|<v></v>)")
_EMPTY_RESULT = re.compile(rb't="str"[^>]*><f[^<]*</f><v ?(?:/>|></v>)')


def parse_xlsx(data: bytes) -> Parsed:
    outline, problems = Outline(), []
    with warnings.catch_warnings(action="ignore"):  # about features that openpyxl would lose on saving
        workbook = load_workbook(BytesIO(data), read_only=True, data_only=True)
        for sheet in workbook.worksheets:
            # In read-only mode, which keeps memory low, openpyxl tells nothing of merged cells or formulas.
            with sheet._get_source() as file:
                source = file.read()
            limits.check(source.count(b"</v>") + source.count(b"</is>"), limits.MAX_CELLS, "cells in one sheet")
            if len(_NOT_CALCULATED.findall(source)) > len(_EMPTY_RESULT.findall(source)):
                problems.append(
                    f"Formulas on sheet {sheet.title} have no stored result. Open the file and save it again."
                )
            rows, unseen = _rows(sheet), hidden_in(sheet, source)
            _fill_merged(rows, [area.decode() for area in _MERGED.findall(source)], unseen)
            if any(row.cells for row in rows):
                hidden = sheet.sheet_state != "visible"
                outline.add(Kind.HEADING, [Run(sheet.title, hidden=hidden)], level=1)
                add_grid(outline, _shown(rows, unseen), hidden=hidden)
                _add_unseen(outline, rows, unseen)
    return Parsed(outline.blocks, title=workbook.properties.title or "", warnings=problems)


def _rows(sheet: Any) -> list[Row]:
    sheet.reset_dimensions()  # many programs write wrong ones
    rows, count = [], 0
    for number, cells in enumerate(sheet.iter_rows(), 1):
        texts = ["" if cell.value is None else displayed(cell.value, cell.number_format) for cell in cells]
        while texts and not texts[-1]:
            texts.pop()
        count += len(texts)
        limits.check(count, limits.MAX_CELLS, "or more cells in one sheet")
        rows.append(Row(number, texts))
    return rows


def _fill_merged(rows: list[Row], areas: list[str], unseen: Hidden) -> None:
    """A cell that is merged downwards holds for every row that it spans. It starts where it first shows."""
    for area in areas:
        left, top, right, bottom = range_boundaries(area)
        if top <= len(rows) and left <= len(rows[top - 1].cells):
            text, rows[top - 1].cells[left - 1] = rows[top - 1].cells[left - 1], ""
            column = next((n for n in range(left, right + 1) if n not in unseen.columns), left)
            spanned = rows[top - 1 : bottom] or [rows[top - 1]]
            first = next((row for row in spanned if row.line not in unseen.rows), spanned[0])
            for row in (row for row in spanned if row.cells or row is first):
                row.cells.extend([""] * (column - len(row.cells)))
                row.cells[column - 1] = text


def _shown(rows: list[Row], unseen: Hidden) -> Iterator[Row]:
    for row in rows:
        if row.line not in unseen.rows:
            yield Row(row.line, [text for n, text in enumerate(row.cells, 1) if n not in unseen.columns])


def _add_unseen(outline: Outline, rows: list[Row], unseen: Hidden) -> None:
    """After the sheet's tables, so that these stay in one piece."""
    for row in rows:
        if texts := [text for n, text in enumerate(row.cells, 1) if row.line in unseen.rows or n in unseen.columns]:
            outline.add(Kind.PARAGRAPH, [Run(" ".join(texts), line=row.line, hidden=True)])
