import csv
import datetime as dt
from io import StringIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook
from openpyxl.worksheet.filters import AutoFilter
from openpyxl.worksheet.table import Table

from documents.parsers.xlsx_formats import displayed
from tests.documents.parsers.samples import hidden, place_of, saved, shape, texts


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.from_regex(r'[a-zé][a-z,;"]{0,5}', fullmatch=True), min_size=3, max_size=3), max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-16"]),
)
def test_csv_cells_survive_any_delimiter(parsed, rows, delimiter, encoding):
    rows = [["One", "Two", "Three"], *rows]
    file = StringIO()
    csv.writer(file, delimiter=delimiter).writerows(rows)
    assert texts(parsed("a.csv", file.getvalue().encode(encoding))) == [f"| {' | '.join(row)} |" for row in rows]


def test_titles_units_gaps_and_notes_around_a_table(parsed):
    document = parsed("a.csv", "sep=;\nFees;\n\nItem;Price\n;EUR\nDesk;1,5\n\nLamp;2,5\n\nPrices include tax.;\n")
    assert shape(document) == [
        ("caption", "Fees"),
        ("header", "| Item | Price EUR |"),
        ("row", "| Desk | 1,5 |"),
        ("row", "| Lamp | 2,5 |"),
        ("paragraph", "Prices include tax."),
    ]
    assert place_of(document, "Lamp").line == 8


def test_lines_count_the_breaks_inside_cells(parsed):
    document = parsed("a.csv", 'A,B\n"one\ntwo",x\nthree,y\n')
    assert [place_of(document, word).line for word in ("one", "two", "x", "three")] == [2, 3, 3, 4]


def test_a_stray_quotation_mark_swallows_no_rows(parsed):
    document = parsed("a.csv", 'A,B\n"big,1\nsmall,2\n')
    assert texts(document)[1:] == ['| "big | 1 |', "| small | 2 |"]
    assert "line 2" in document.warnings[0]


def test_a_second_table_gets_its_own_header(parsed):
    blocks = parsed("a.csv", "A,B\nx,1\ny,2\n\nC,D\nz,3\n").blocks
    assert [(block.text, block.group) for block in blocks if block.kind == "header"] == [
        ("| A | B |", 1),
        ("| C | D |", 2),
    ]


def test_a_workbook(parsed):
    book = Workbook()
    sheet = book.active
    sheet.title = "Rates"
    for row in (["Site", "From", "Rate"], ["Leeds", dt.date(2024, 3, 5), 0.125], [None, dt.date(2025, 1, 1), "=C2"]):
        sheet.append(row)
    sheet["C2"].number_format = "0.0%"
    sheet.merge_cells("A2:A3")
    book.create_sheet("Empty")
    secret = book.create_sheet("Scratch")
    secret["A1"], secret.sheet_state = "Unseen", "hidden"
    document = parsed("Pay.xlsx", saved(book))
    assert texts(document) == [
        "Rates",
        "| Site | From | Rate |",
        "| Leeds | 2024-03-05 | 12.5% |",
        "| Leeds | 2025-01-01 | |",
    ]
    assert hidden(document) == ["Scratch", "Unseen"]
    assert (document.title, place_of(document, "2025").line) == ("Pay", 3)
    assert "no stored result" in document.warnings[0]


def rates():
    sheet = Workbook().active
    for row in (["Site", "Cost", "Rate"], ["Leeds", 1, 2], ["York", 3, 4], ["Hull", 5, 6]):
        sheet.append(row)
    return sheet


def test_hidden_rows_and_columns_are_set_apart(parsed):
    sheet = rates()
    sheet.row_dimensions[3].hidden = sheet.column_dimensions["B"].hidden = True
    sheet.auto_filter.ref = "A1:C4"  # with no condition, it hides nothing
    document = parsed("a.xlsx", saved(sheet.parent))
    assert texts(document)[1:] == ["| Site | Rate |", "| Leeds | 2 |", "| Hull | 6 |"]
    assert hidden(document) == ["Cost", "1", "York 3 4", "5"]
    assert [place_of(document, word).line for word in ("York", "Hull")] == [3, 4]


@pytest.mark.parametrize("in_table", [False, True])
def test_filtered_rows_and_folded_groups_are_not_hidden_text(parsed, in_table):
    sheet = rates()
    condition = AutoFilter("A1:C3")
    condition.add_filter_column(0, ["Leeds"])
    if in_table:
        sheet.add_table(Table(displayName="Rates", ref="A1:C3", autoFilter=condition))
    else:
        sheet.auto_filter = condition
    sheet.row_dimensions[3].hidden = sheet.row_dimensions[4].hidden = True
    sheet.column_dimensions.group("B", hidden=True)
    document = parsed("a.xlsx", saved(sheet.parent))
    assert (texts(document)[-1], hidden(document)) == ("| York | 3 | 4 |", ["Hull 5 6"])


def test_a_merged_cell_shows_while_any_part_of_it_does(parsed):
    sheet = rates()
    sheet.merge_cells("A2:B3")
    sheet.row_dimensions[2].hidden = sheet.column_dimensions["A"].hidden = True
    assert texts(parsed("a.xlsx", saved(sheet.parent)))[1:] == ["| Cost | Rate |", "| Leeds | 4 |", "| 5 | 6 |"]


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (2.675, "0.00", "2.68"),
        (-1234.5, '"$"#,##0.00', "-$1,234.50"),
        (-1234.5, "#,##0_);[Red](#,##0)", "(1,235)"),
        (0, '_(* #,##0_);_(* (#,##0);_(* "-"??_);_(@_)', "-"),
        (15.5, "#,##0.00\\ [$€-407]", "15.50 €"),
        (2_500_000, '0.0,,"M"', "2.5M"),
        (501, "00000", "00501"),
        (5551234, "000-0000", "555-1234"),
        (12345, "0.00E+00", "1.23E+04"),
        (1.25, "# ?/?", "1 1/4"),
        (True, "General", "TRUE"),
        (dt.datetime(2024, 3, 5, 14, 7), "dd/mm/yyyy hh:mm", "05/03/2024 14:07"),
        (dt.datetime(2024, 3, 5), "[$-409]mmmm d, yyyy;@", "March 5, 2024"),
        (dt.datetime(2024, 3, 5), "mm-dd-yy", "2024-03-05"),
        (dt.time(14, 7), "h:mm AM/PM", "2:07 PM"),
        (dt.timedelta(hours=37, minutes=30), "[h]:mm", "37:30"),
    ],
)
def test_values_are_as_displayed(value, code, shown):
    assert displayed(value, code) == shown
