"""PDF: the text layer where it is good, and OCR for each page where it is not."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import pymupdf
from PIL import Image

from documents.parsers.blocks import Unreadable
from documents.parsers.detection import LOCKED
from documents.parsers.ocr import OcrUnavailable, recognise
from documents.parsers.options import Options
from documents.parsers.paged.batches import read_batch
from documents.parsers.paged.order import reading_order, without_line_numbers
from documents.parsers.paged.page import Page, join
from documents.parsers.paged.pdf_rules import find_rules
from documents.parsers.paged.pdf_words import TextLayer, is_junk
from documents.parsers.paged.tables import take_ruled_tables
from documents.parsers.part import Part
from documents.parsers.runs import one_line

_FEWEST_CHARACTERS = 50
_STAMP_CHARACTERS = 300  # what a scanner or a court may print on top of a scanned page
_OCR_DPI = 300
_OCR_SIDE = 5000  # pixels

pymupdf.TOOLS.mupdf_display_errors(False)


def read_pdf(path: Path, start: int, options: Options) -> Part:
    with pymupdf.open(path, filetype="pdf") as document:
        if document.needs_pass:
            raise Unreadable(LOCKED)
        if not document.page_count:
            raise Unreadable("The PDF has no pages; it may be damaged. Export or download it again.")
        bookmarks = defaultdict(list)
        for level, title, number in document.get_toc():
            bookmarks[number].append((level, one_line(title)))

        def read_page(index: int) -> Page:
            try:
                return replace(_read_page(document[index], options), bookmarks=bookmarks[index + 1])
            except (RuntimeError, pymupdf.mupdf.FzErrorBase):
                return Page(index + 1, 1, 1, [], problem="The PDF is damaged there. Export or download it again.")

        return read_batch(read_page, start, document.page_count, one_line((document.metadata or {}).get("title") or ""))


def _read_page(source: pymupdf.Page, options: Options) -> Page:
    layer = TextLayer(source)
    phrases = layer.phrases()
    drawings = source.get_cdrawings()
    page = Page(source.number + 1, layer.width, layer.height, [], layer.turns, ocr=layer.from_ocr)
    text = " ".join(word.text for phrase in phrases for word in phrase if not word.hidden)
    junk = is_junk(text)
    hidden = [replace(join(phrase), column=-1) for phrase in phrases if phrase[0].hidden]
    if not junk:
        body = [phrase for phrase in phrases if not (phrase[0].hidden or phrase[0].aside)]
        tables, pieces = take_ruled_tables(body, *find_rules(drawings, layer.upright))
        page.lines = reading_order(without_line_numbers(pieces), tables)
        page.lines += [join(phrase) for phrase in phrases if phrase[0].aside and not phrase[0].hidden]
    if len(text) < _FEWEST_CHARACTERS:
        # Without a picture or the curves of outlined letters, there is nothing more to find.
        pictured = layer.image_share > 0 or sum(len(drawing["items"]) for drawing in drawings) > 100
    else:
        pictured = len(text) < _STAMP_CHARACTERS and not layer.from_ocr and layer.image_share > 0.7
    if junk or pictured:
        try:
            scanned = recognise(_picture(source), page.number, source.rect.width, options)
        except OcrUnavailable as error:
            page.problem = str(error)
        else:
            if sum(len(line.text) for line in scanned.lines) > (0 if junk else len(text) + 10):
                page = scanned
            elif junk:
                page.problem = "The text there is garbled, and OCR found none. Export or scan it again."
    page.lines += hidden
    return page


def _picture(page: pymupdf.Page) -> Image.Image:
    scale = min(_OCR_DPI / 72, _OCR_SIDE / max(page.rect.width, page.rect.height, 1))
    pixmap = page.get_pixmap(matrix=pymupdf.Matrix(scale, scale), colorspace=pymupdf.csGRAY)
    return Image.frombytes("L", (pixmap.width, pixmap.height), pixmap.samples)
