"""A page of a PDF or scan as a picture. These run in a parser process, so they import nothing of Django."""

from io import BytesIO
from pathlib import Path

import pymupdf
from PIL import Image

from documents.parsers import frames
from documents.parsers.blocks import Unreadable
from documents.parsers.detection import Format

WIDTH, MOST_HEIGHT = 1500, 6000  # pixels; sharp on a dense screen at the viewer's width


def draw(path: Path, format: Format, number: int) -> bytes:
    """The page `number`, from 1, as JPEG and turned as it is displayed."""
    picture = _of_pdf(path, number) if format == Format.PDF else _of_scan(path, number)
    content = BytesIO()
    picture.save(content, "JPEG", quality=85)
    return content.getvalue()


def _of_pdf(path: Path, number: int) -> Image.Image:
    with pymupdf.open(path, filetype="pdf") as document:
        try:
            page = document[number - 1]
            scale = min(WIDTH / max(page.rect.width, 1), MOST_HEIGHT / max(page.rect.height, 1))
            pixmap = page.get_pixmap(matrix=pymupdf.Matrix(scale, scale), colorspace=pymupdf.csRGB)
        except (RuntimeError, pymupdf.mupdf.FzErrorBase) as error:
            raise Unreadable("The PDF is damaged on this page.") from error
        return Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples)


def _of_scan(path: Path, number: int) -> Image.Image:
    with frames.open_image(path) as image:
        picture, stretch = frames.frame(image, number - 1)
    scale = min(WIDTH / picture.width, MOST_HEIGHT / (picture.height * stretch), 1)
    size = max(round(picture.width * scale), 1), max(round(picture.height * stretch * scale), 1)
    return picture.convert("RGB").resize(size, Image.Resampling.LANCZOS)
