"""Excel. Each sheet is a section, and a row's number is its line."""

import re
import warnings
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
            rows = _rows(sheet)
            _fill_merged(rows, [area.decode() for area in _MERGED.findall(source)])
            if any(row.cells for row in rows):
                hidden = sheet.sheet_state != "visible"
                outline.add(Kind.HEADING, [Run(sheet.title, hidden=hidden)], level=1)
                add_grid(outline, rows, hidden=hidden)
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


def _fill_merged(rows: list[Row], areas: list[str]) -> None:
    """A cell that is merged downwards holds for every row that it spans."""
    for area in areas:
        column, top, _, bottom = range_boundaries(area)
        if top <= len(rows) and column <= len(rows[top - 1].cells):
            for row in (row for row in rows[top:bottom] if row.cells):
                row.cells.extend([""] * (column - len(row.cells)))
                row.cells[column - 1] = rows[top - 1].cells[column - 1]
