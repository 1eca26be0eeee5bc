"""PowerPoint. Each slide is a page and a section."""

import re
from collections.abc import Iterable
from io import BytesIO
from typing import Any

from lxml import etree
from pptx import Presentation
from pptx.shapes.group import GroupShape

from documents.parsers import limits
from documents.parsers.blocks import Kind, Parsed
from documents.parsers.markers import spell
from documents.parsers.outline import Cell, Outline, cell_from
from documents.parsers.runs import BREAK, Run

_SPELLING = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}


def parse_pptx(data: bytes) -> Parsed:
    deck = Presentation(BytesIO(data))
    limits.check(len(deck.slides), limits.MAX_PAGES, "slides")
    outline = Outline()
    first_title = ""
    for number, slide in enumerate(deck.slides, 1):
        reader = _Slide(outline, number, slide.part)
        reader.hidden = slide.element.get("show") in ("0", "false")
        title = slide.shapes.title
        text = title.text_frame.text.strip() if title is not None and title.has_text_frame else ""
        shown, unseen = ("", text) if text and (reader.hidden or _is_hidden(title)) else (text, "")
        first_title = first_title or shown
        before = len(outline.blocks)
        outline.add(Kind.HEADING, [Run(shown or f"Slide {number}", number), Run(unseen, number, hidden=True)], level=1)
        reader.shapes((shape for shape in slide.shapes if shape != title), 0)
        if slide.has_notes_slide:
            reader.text(slide.notes_slide.notes_text_frame, Kind.NOTE, bulleted=False)
        if not text and len(outline.blocks) == before + 1:
            outline.blocks.pop()
    # A deck's metadata usually still has the title of the deck that it was copied from.
    return Parsed(outline.blocks, title=first_title or deck.core_properties.title, pages=len(deck.slides))


class _Slide:
    def __init__(self, outline: Outline, number: int, part: Any) -> None:
        self.outline, self.number, self.part = outline, number, part
        self.hidden = False

    def shapes(self, shapes: Iterable[Any], depth: int) -> None:
        limits.check_depth(depth)
        outer = self.hidden
        for shape in shapes:
            placeholder = shape.element.xpath("./*/p:nvPr/p:ph")
            role = placeholder[0].get("type", "body") if placeholder else ""
            self.hidden = outer or _is_hidden(shape)
            if role in ("sldNum", "dt", "ftr"):
                continue
            if isinstance(shape, GroupShape):
                self.shapes(shape.shapes, depth + 1)
            elif shape.has_text_frame:
                self.text(shape.text_frame, Kind.PARAGRAPH, bulleted=role in ("body", "obj"))
            elif getattr(shape, "has_table", False):
                self.outline.add_table([[self._cell(cell) for cell in row.cells] for row in shape.table.rows])
            elif getattr(shape, "has_chart", False):
                self._chart(etree.fromstring(shape.chart.part.blob))
            else:
                self._diagram(shape)
        self.hidden = outer

    def text(self, frame: Any, kind: Kind, *, bulleted: bool) -> None:
        counts: dict[int, int] = {}
        group = self.outline.new_group()
        for paragraph in frame.paragraphs if frame is not None else ():
            element, level = paragraph._p, paragraph.level + 1
            runs = [self._piece(child, paragraph.part) for child in element.xpath("a:r | a:br | a:fld")]
            if not paragraph.text.strip():
                continue
            counts = {depth: count for depth, count in counts.items() if depth <= level}
            marker = (
                "-" if element.xpath("a:pPr/a:buChar") or (bulleted and not element.xpath("a:pPr/a:buNone")) else ""
            )
            for numbering in element.xpath("a:pPr/a:buAutoNum"):
                counts[level] = counts.get(level, int(numbering.get("startAt", 1)) - 1) + 1
                scheme = numbering.get("type", "")
                marker = spell(counts[level], _SPELLING.get(scheme[:7], "1")) + (")" if "Paren" in scheme else ".")
            if marker:
                self.outline.add(Kind.ITEM, runs, level=level, marker=marker, group=group)
            else:
                self.outline.add(kind, runs, group=group if kind is Kind.NOTE else 0)

    def _run(self, text: str) -> Run:
        return Run(text, self.number, hidden=self.hidden)

    def _piece(self, element: Any, part: Any) -> Run:
        run = self._run(BREAK if element.tag.endswith("}br") else element.findtext("{*}t") or "")
        for link in element.iterfind("{*}rPr/{*}hlinkClick"):
            relation = part.rels.get(next((link.get(key) for key in link.attrib if key.endswith("}id")), ""))
            if relation is not None and relation.is_external:
                return run._replace(link=relation.target_ref)
        return run

    def _cell(self, cell: Any) -> Cell:
        outer, self.outline = self.outline, Outline()
        self.text(cell.text_frame, Kind.PARAGRAPH, bulleted=False)
        blocks, self.outline = self.outline.blocks, outer
        return cell_from(blocks)

    def _chart(self, chart: etree._Element) -> None:
        """A chart's title, and the figures behind it as a table."""
        title = "".join(text.text or "" for text in chart.iterfind("{*}chart/{*}title//{*}t"))
        series = list(chart.iter("{*}ser"))
        columns = [_points(series[0], "cat") or _points(series[0], "xVal")] if series else [{}]
        columns += [_points(each, "val") or _points(each, "yVal") for each in series]
        rows = [["", *(each.findtext("{*}tx//{*}v") or "" for each in series)]]
        rows += [[column.get(index, "") for column in columns] for index in sorted(set().union(*columns))]
        self.outline.add_table([[[self._run(text)] for text in row] for row in rows], caption=[self._run(title)])

    def _diagram(self, shape: Any) -> None:
        """SmartArt keeps its text in a part of its own."""
        for relation in shape.element.xpath(".//*[local-name()='relIds']/@r:dm"):
            group = self.outline.new_group()
            data = etree.fromstring(self.part.related_part(relation).blob, etree.XMLParser(resolve_entities=False))
            for paragraph in data.iter("{*}p"):
                text = "".join(each.text or "" for each in paragraph.iter("{*}t"))
                self.outline.add(Kind.ITEM, [self._run(text)], level=1, marker="-", group=group)


def _is_hidden(shape: Any) -> bool:
    return bool(shape.element.xpath("./*/p:cNvPr[@hidden='1' or @hidden='true']"))


def _points(series: etree._Element, axis: str) -> dict[int, str]:
    points = reversed(series.findall(f"{{*}}{axis}//{{*}}pt"))  # the innermost level of categories comes first
    values = {int(point.get("idx")): point.findtext("{*}v") or "" for point in points}
    return {at: f"{float(text):.15g}" if re.fullmatch(r"-?\d+\.\d{15,}", text) else text for at, text in values.items()}
