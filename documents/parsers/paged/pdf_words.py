"""The words of a PDF page's text layer, with what a reader can see of them."""

import re
from collections import Counter
from functools import cached_property
from itertools import groupby
from typing import Any

import pymupdf

from documents.parsers.paged.page import Line, Rect
from documents.parsers.runs import clean

_TURNS = {(1, 0): 0, (0, -1): 1, (-1, 0): 2, (0, 1): 3}  # by the direction of writing
_SUPERSCRIPT = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_BOLD_FONT = re.compile(r"bold|black|demi|-medi|cmbx", re.IGNORECASE)
_LOOSE_ACCENT = re.compile("([´¨ˆ˜˚ˇ])([A-Za-zı])")  # TeX draws the accent, then the letter
_COMBINING = dict(zip("´¨ˆ˜˚ˇ", "\u0301\u0308\u0302\u0303\u030a\u030c", strict=True))
_SMALLEST_LEGIBLE = 2.5  # points
_PAINTED = 16 | 32  # filled or stroked, in a span's char_flags


class TextLayer:
    def __init__(self, page: pymupdf.Page) -> None:
        self._page = page
        blocks = page.get_text("rawdict", flags=pymupdf.TEXT_MEDIABOX_CLIP)["blocks"]
        self._lines = [line for block in blocks for line in block.get("lines", ())]
        directions: Counter[int] = Counter()
        for line in self._lines:
            directions[_turns(line)] += sum(len(span["chars"]) for span in line["spans"])
        self._upright = directions.most_common(1)[0][0] if directions else page.rotation // 90
        self.turns = (self._upright - page.rotation // 90) % 4
        unrotated = page.rect * page.derotation_matrix
        self._size = (unrotated.width, unrotated.height)
        self.width, self.height = self._size[:: -1 if self._upright % 2 else 1]
        self.from_ocr = False  # the text lies unseen over the scan that it was read from

    def upright(self, box: Any) -> Rect:
        """A rectangle of the unrotated page, on the page turned so that most of its text is upright."""
        left, top, right, bottom = box
        width, height = self._size
        for _ in range(self._upright):
            left, top, right, bottom, width, height = height - bottom, left, height - top, right, height, width
        return Rect(left, top, right, bottom)

    @cached_property
    def image_share(self) -> float:
        area = sum(abs(pymupdf.Rect(image["bbox"])) for image in self._page.get_image_info())
        return float(area / max(self.width * self.height, 1))

    def phrases(self) -> list[list[Line]]:
        """Words that follow each other closely on a line, in the order in which they are drawn."""
        links = [(self.upright(link["from"] * self._page.derotation_matrix), link["uri"]) for link in self._links()]
        phrases: list[list[Line]] = []
        for line in self._lines:
            last: Line | None = None
            for word in self._words(line):
                word.links = [(word.text, clean(target)) for rect, target in links if rect.holds(word.rect)][:1]
                apart = last and not word.aside and word.rect.left - last.rect.right > 1.5 * word.size
                if not last or apart or word.hidden != last.hidden:
                    phrases.append([])
                phrases[-1].append(last := word)
        return phrases

    def _links(self) -> list[dict[str, Any]]:
        return [link for link in self._page.get_links() if link.get("uri")]

    def _words(self, line: dict[str, Any]) -> list[Line]:
        words: list[Line] = []
        aside, attached = _turns(line) != self._upright, False
        for span in line["spans"]:
            hidden = self._is_hidden(span)
            bold = bool(span["flags"] & pymupdf.TEXT_FONT_BOLD or _BOLD_FONT.search(span["font"]))
            mono = bool(span["flags"] & pymupdf.TEXT_FONT_MONOSPACED) and not self.from_ocr
            for blank, stretch in groupby(span["chars"], key=lambda char: char["c"].isspace()):
                chars = list(stretch)
                text = "" if blank else "".join(char["c"] for char in chars)
                if not text:
                    attached = False
                    continue
                rect = self.upright(_union(chars[0]["bbox"], chars[-1]["bbox"]))
                if span["flags"] & pymupdf.TEXT_FONT_SUPERSCRIPT and text.isdigit() and not self.from_ocr:
                    text = text.translate(_SUPERSCRIPT)
                    # An exponent belongs to its unit or number; a footnote mark is no part of its word.
                    attached = attached and not words[-1].text[-3:].isalpha()
                if attached and words[-1].hidden == hidden:
                    words[-1].text += text
                    words[-1].rect = Rect(*_union(words[-1].rect, rect))
                else:
                    words.append(Line(text, rect, round(span["size"], 1), bold, mono, hidden, aside))
                attached = True
        for word in words:
            if not word.text.isascii() or not word.text.isprintable():
                word.text = _tidy(word.text)
        return words

    def _is_hidden(self, span: dict[str, Any]) -> bool:
        if not any(char["c"].strip() for char in span["chars"]):
            return False
        if span["alpha"] < 8 or not span["char_flags"] & _PAINTED:
            self.from_ocr = self.from_ocr or self.image_share > 0.3
            return not self.from_ocr
        if span["size"] < _SMALLEST_LEGIBLE:
            return True
        return min(span["color"].to_bytes(4)[1:]) >= 240 and self._is_on_white(span["bbox"])

    def _is_on_white(self, box: Any) -> bool:
        picture, scale = self._picture
        area = (pymupdf.Rect(box) * self._page.rotation_matrix * scale).irect & picture.irect
        return bool(area.is_empty or min(picture.color_topusage(area)[1]) >= 235)

    @cached_property
    def _picture(self) -> tuple[pymupdf.Pixmap, float]:
        scale = 1200 / max(self.width, self.height, 1)
        return self._page.get_pixmap(matrix=pymupdf.Matrix(scale, scale)), scale


def _turns(line: dict[str, Any]) -> int:
    x, y = line["dir"]
    return _TURNS.get((round(x), round(y)), 0) if min(abs(x), abs(y)) < 0.3 else 4  # slanted, like a watermark


def _union(a: Any, b: Any) -> tuple[float, float, float, float]:
    return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])


def _tidy(word: str) -> str:
    word = _LOOSE_ACCENT.sub(lambda match: match[2].replace("ı", "i") + _COMBINING[match[1]], word)
    word = re.sub(r"(?<=[A-Za-z])↵", "ff", word)  # the usual misreading of TeX's ligature
    # A soft hyphen that a PDF holds was drawn.
    return clean(word.replace("\xad", "-")) or "\ufffd"


def is_junk(text: str) -> bool:
    """Whether a text layer came from fonts without a usable character map, or from very bad OCR."""
    words = re.sub(r"([.\-_=*·…] ?){3,}", " ", text).split()
    characters = "".join(words)
    if len(characters) < 20:
        return False
    unmapped = len(re.findall("[\ufffd\ue000-\uf8ff]", characters))
    signs = len(re.findall(r"[!-+/:-@\[-`{-~¡-¿]", characters))
    if unmapped > 0.2 * len(characters) or signs > 0.4 * len(characters):
        return True
    latin = [word for word in words if len(word) > 3 and re.search("[A-Za-zÀ-ÿ]{2}", word)]
    odd = [
        word for word in latin if re.search(r"(?i)[b-df-hj-np-tv-xz]{6}|^[b-df-hj-np-tv-xz]+$|[à-ÿ]{3}|q[^u\W]", word)
    ]
    return len(latin) >= 8 and len(odd) > 0.35 * len(latin)
