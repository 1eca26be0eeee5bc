"""Read a picture of a page with Tesseract, whichever way up it is."""

import os
import shutil
import subprocess
from functools import cache, partial

import numpy as np
import pytesseract
from PIL import Image

from documents.parsers.options import Options
from documents.parsers.paged.hocr import SURE, Reading
from documents.parsers.paged.page import Line, Page
from documents.parsers.paged.scan import read_scan
from documents.parsers.paged.skew import skew_of
from documents.parsers.runs import one_line
from inference.errors import DownloadFailed
from inference.programs import TESSERACT, install

_BEST_LETTER_HEIGHT = 36  # pixels
_BORDER = 20  # pixels


class OcrUnavailable(Exception):
    """The message says why, and how to fix it."""


def recognise(picture: Image.Image, number: int, width: float, options: Options) -> Page:
    """Read a grey picture of the page `number`, which is `width` points wide."""
    _prepare(options)
    darkest, lightest = picture.getextrema()
    if darkest == lightest:
        return Page(number, 1, 1, [], ocr=True)
    readings = []
    for turns in dict.fromkeys((_orientation(picture), 0, 2, 1, 3)):
        readings.append(_read(picture, turns, number, width, options.ocr_languages))
        if readings[-1].confidence >= SURE or (turns == 0 and not readings[-1].confidence):
            break
    best = max(readings, key=lambda reading: reading.sure_characters)
    if best.letter_height > 2 * _BEST_LETTER_HEIGHT:
        # Very large letters show the grain of the print, which Tesseract takes for strokes.
        smaller = picture.reduce(round(best.letter_height / _BEST_LETTER_HEIGHT))
        again = _read(smaller, best.page.turns, number, width, options.ocr_languages)
        best = max(best, again, key=lambda reading: reading.sure_characters)
    return best.page


def recognise_figure(picture: Image.Image, width: float, options: Options) -> list[Line]:
    """The lines that can be read for sure in an upright grey screenshot, chart or photograph, `width` points wide."""
    _prepare(options)
    scale = width / picture.width
    # Tesseract misreads letters that touch the edge.
    framed = Image.fromarray(np.pad(np.asarray(picture), _BORDER, mode="median"))
    page = Page(1, framed.width * scale, framed.height * scale, [], ocr=True)
    read_scan(framed, page, scale, partial(_hocr, options.ocr_languages), figure=True)
    if sum(len(word) for line in page.lines for word in (line.cells or line.text.split()) if len(word) > 2) < 4:
        return []
    for line in page.lines:
        rect = line.rect.mirrored(page.width) if page.mirrored else line.rect
        line.rect = rect.moved(-_BORDER * scale, -_BORDER * scale)
    return page.lines


def _prepare(options: Options) -> None:
    command, problem = _find_tesseract(options)
    if problem:
        raise OcrUnavailable(problem)
    pytesseract.pytesseract.tesseract_cmd = command
    os.environ["OMP_THREAD_LIMIT"] = "1"  # its threads make it slower wherever cores are shared


def _hocr(languages: str, picture: Image.Image, segmentation: int) -> bytes:
    try:
        config = f"--psm {segmentation}"
        return bytes(pytesseract.image_to_pdf_or_hocr(_uncompressed(picture), languages, config, extension="hocr"))
    except pytesseract.TesseractError as error:
        raise OcrUnavailable(f"Tesseract failed: {one_line(str(error.message))[:200]}") from error


@cache
def _find_tesseract(options: Options) -> tuple[str, str]:
    """The command, or else the reason why there is none."""
    wanted = set(options.ocr_languages.split("+"))
    command = shutil.which("tesseract")
    if command and wanted <= _languages(command):
        return command, ""
    try:
        command = str(install(*TESSERACT, options.cache_dir) / "bin" / "tesseract")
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


def _read(picture: Image.Image, turns: int, number: int, width: float, languages: str) -> Reading:
    scale = width / picture.width
    picture = picture.rotate(-90 * turns, expand=True)
    page = Page(number, picture.width * scale, picture.height * scale, [], turns, skew_of(picture), ocr=True)
    straight = picture.rotate(page.skew, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    reading = read_scan(straight, page, scale, partial(_hocr, languages))
    # Rotating enlarged the picture on all sides.
    x, y = (straight.width - picture.width) * scale / 2, (straight.height - picture.height) * scale / 2
    for line in page.lines:
        line.rect = line.rect.moved(x if page.mirrored else -x, -y)
    return reading
