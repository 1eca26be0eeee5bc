"""Turn Tesseract's hOCR output into the lines of a page."""

import re
from dataclasses import replace
from statistics import fmean, median
from typing import NamedTuple

from lxml import etree

from documents.parsers.paged.order import reading_order, without_line_numbers
from documents.parsers.paged.page import Line, Page, Rect, join
from documents.parsers.runs import one_line

SURE = 70  # confidence, of 100
_NOISE = 30  # a line below this is a picture, a stamp or handwriting
_STRAIGHT = 0.004  # slope of the lines
_MISREAD_BULLETS = tuple("¢©®°«»*+e")


class Reading(NamedTuple):
    page: Page
    confidence: float  # 0 only where no word was found
    sure_characters: int
    letter_height: float  # pixels


def read_hocr(hocr: bytes, page: Page, scale: float) -> Reading:
    """Fill the empty `page`. `scale` is in points a pixel."""
    lines: list[list[Line]] = []
    scores: list[float] = []  # one for each character
    slopes = []
    for paragraph in etree.fromstring(hocr, etree.HTMLParser(encoding="utf-8")).iterfind(".//p"):
        sizes = [_property(element, "x_size")[0] for element in paragraph]
        for element, size in zip(paragraph, sizes, strict=True):
            words = [(text, word) for word in element if (text := one_line("".join(word.itertext())))]
            # Tesseract reads sideways lines too, but puts them in no useful order.
            sideways = "textangle" in element.get("title")
            line_scores = [1 if sideways else _property(word, "x_wconf")[0] + 1 for text, word in words for _ in text]
            scores += line_scores
            if words and fmean(line_scores) >= _NOISE:
                size = median(sizes) if abs(size / max(median(sizes), 1) - 1) < 0.25 else size
                lines.append(_words(words, _property(element, "bbox"), max(round(size * scale, 1), 1), scale))
                slopes.append(_property(element, "baseline")[0])
    if not lines:
        return Reading(page, fmean(scores or [0]), 0, 0)
    if abs(median(slopes)) < _STRAIGHT:
        page.lines = reading_order(without_line_numbers([piece for words in lines for piece in _phrases(words)]), [])
    else:  # on a warped page, Tesseract knows better what belongs to one line
        page.lines = [join(words) for words in lines]
        for above, line in zip(page.lines, page.lines[1:], strict=False):
            line.column = above.column + (line.rect.bottom < above.rect.y)
    height = median(word.size for words in lines for word in words) / scale
    return Reading(page, fmean(scores), sum(score >= SURE for score in scores), height)


def _words(found: list[tuple[str, etree._Element]], box: list[float], size: float, scale: float) -> list[Line]:
    words = []
    for text, element in found:
        left, _, right, _ = _property(element, "bbox")
        words.append(Line(text, Rect(left * scale, box[1] * scale, right * scale, box[3] * scale), size))
    if len(words) > 1 and words[0].text in _MISREAD_BULLETS and words[1].text[0].isupper():
        words[0] = replace(words[0], text="•")
    return words


def _phrases(words: list[Line]) -> list[Line]:
    phrases = [[words[0]]]
    for word in words[1:]:
        if word.rect.left - phrases[-1][-1].rect.right > 2 * word.size:
            phrases.append([])
        phrases[-1].append(word)
    return [join(phrase) for phrase in phrases]


def _property(element: etree._Element, name: str) -> list[float]:
    match = re.search(rf"\b{name} ([-\d. ]+)", element.get("title"))
    return [float(value) for value in match[1].split()] if match else [0.0]
