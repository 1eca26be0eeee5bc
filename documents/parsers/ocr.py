"""Read a picture of a page with Tesseract, whichever way up it is."""

import os
import re
import shutil
import subprocess
from functools import cache
from statistics import median
from typing import NamedTuple

import pytesseract
from lxml import etree
from PIL import Image

from documents.parsers.options import Options
from documents.parsers.paged.page import Line, Page, Rect
from documents.parsers.runs import one_line
from inference.errors import DownloadFailed
from inference.programs import install

_SURE = 70  # mean confidence, of 100, above which no other orientation is tried
_NOISE = 30  # a line below this is a picture, a stamp or handwriting
_MISREAD_BULLET = re.compile(r"^[¢©®°«»*+e] (?=[A-Z])")


class OcrUnavailable(Exception):
    """The message says why, and how to fix it."""


class _Reading(NamedTuple):
    page: Page
    confidence: float
    sure_characters: int


def recognise(picture: Image.Image, number: int, width: float, options: Options) -> Page:
    """Read a grey picture of the page `number`, which is `width` points wide."""
    command, problem = _find_tesseract(options)
    if problem:
        raise OcrUnavailable(problem)
    pytesseract.pytesseract.tesseract_cmd = command
    os.environ["OMP_THREAD_LIMIT"] = "1"  # its threads make it slower wherever cores are shared
    darkest, lightest = picture.getextrema()
    if darkest == lightest:
        return Page(number, 1, 1, [], ocr=True)
    likeliest = _orientation(picture)
    readings = []
    for turns in dict.fromkeys((likeliest, 0, 2, 1, 3)):
        try:
            readings.append(_read(picture, turns, number, width / picture.width, options.ocr_languages))
        except pytesseract.TesseractError as error:
            raise OcrUnavailable(f"Tesseract failed: {one_line(str(error.message))[:200]}") from error
        if readings[-1].confidence >= _SURE or (turns == 0 and not readings[-1].confidence):
            break
    return max(readings, key=lambda reading: reading.sure_characters).page


@cache
def _find_tesseract(options: Options) -> tuple[str, str]:
    """The command, or else the reason why there is none."""
    wanted = set(options.ocr_languages.split("+"))
    command = shutil.which("tesseract")
    if command and wanted <= _languages(command):
        return command, ""
    try:
        command = str(install("tesseract", ["tesseract"], options.cache_dir) / "bin" / "tesseract")
    except (DownloadFailed, OSError):
        return "", "OCR needs Tesseract, which could not be downloaded. Install it or check the network, then retry."
    if missing := wanted - _languages(command):
        return (
            "",
            f"Tesseract has no language {'+'.join(sorted(missing))}. Set OCR languages such as eng+deu, then retry.",
        )
    return command, ""


def _languages(command: str) -> set[str]:
    return set(subprocess.run([command, "--list-langs"], capture_output=True, text=True, check=False).stdout.split())


def _orientation(picture: Image.Image) -> int:
    try:
        found = pytesseract.image_to_osd(_uncompressed(picture), output_type=pytesseract.Output.DICT)
    except pytesseract.TesseractError:  # too little text to tell
        return 0
    return int(found["rotate"]) // 90 if found["orientation_conf"] >= 1.5 else 0


def _uncompressed(picture: Image.Image) -> Image.Image:
    """pytesseract hands a picture over in its `format`, and compressing a PNG takes a good part of a second."""
    picture.format = "PPM"
    return picture


def _read(picture: Image.Image, turns: int, number: int, scale: float, languages: str) -> _Reading:
    picture = picture.rotate(-90 * turns, expand=True)
    hocr = pytesseract.image_to_pdf_or_hocr(_uncompressed(picture), lang=languages, extension="hocr")
    root = etree.fromstring(hocr, etree.HTMLParser(encoding="utf-8"))
    lines: list[Line] = []
    scores: list[float] = []  # one for each character
    column = 1
    for paragraph in root.iterfind(".//p"):
        found = []
        for element in paragraph:
            words = [(text, word) for word in element if (text := one_line("".join(word.itertext())))]
            if not words:
                continue
            # Tesseract reads sideways lines too, but puts them in no useful order.
            sideways = "textangle" in element.get("title")
            line_scores = [0 if sideways else _property(word, "x_wconf")[0] for text, word in words for _ in text]
            scores += line_scores
            if sum(line_scores) >= _NOISE * len(line_scores):
                text = _MISREAD_BULLET.sub("• ", " ".join(text for text, _ in words))
                rect = Rect(*(at * scale for at in _property(element, "bbox")))
                found.append(Line(text, rect, round(_property(element, "x_size")[0] * scale, 1)))
        usual = median(line.size for line in found) if found else 0
        for line in found:
            column += bool(lines) and line.rect.bottom < lines[-1].rect.y
            line.column = column
            line.size = usual if abs(line.size - usual) < 0.25 * usual else line.size
            lines.append(line)
    page = Page(number, picture.width * scale, picture.height * scale, lines, turns, ocr=True)
    return _Reading(page, sum(scores) / len(scores) + 1 if scores else 0, sum(score >= _SURE for score in scores))


def _property(element: etree._Element, name: str) -> list[float]:
    match = re.search(rf"\b{name} ([-\d. ]+)", element.get("title"))
    return [float(value) for value in match[1].split()] if match else [0.0]
