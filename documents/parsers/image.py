"""PNG, JPEG and TIFF, read by OCR. Each frame of a TIFF is a page."""

from pathlib import Path

from PIL import Image

from documents.parsers import frames
from documents.parsers.ocr import OcrUnavailable, recognise
from documents.parsers.options import Options
from documents.parsers.paged.batches import read_batch
from documents.parsers.paged.page import Page
from documents.parsers.part import Part

_PAGE_WIDTH = 600.0  # points; pictures rarely state their true size
_SHORTEST_SIDE, _LONGEST_SIDE = 2200, 5000  # pixels; Tesseract misreads small letters and is slow on large ones


def read_image(path: Path, start: int, options: Options) -> Part:
    with frames.open_image(path) as image:

        def read_page(index: int) -> Page:
            picture = _prepared(*frames.frame(image, index))
            try:
                return recognise(picture, index + 1, _PAGE_WIDTH, options)
            except OcrUnavailable as error:
                return Page(index + 1, 1, 1, [], problem=str(error))

        return read_batch(read_page, start, getattr(image, "n_frames", 1) if image.format == "TIFF" else 1)


def _prepared(picture: Image.Image, stretch: float) -> Image.Image:
    """Grey, and at a size that suits OCR."""
    picture = picture.convert("L")
    side = max(picture.size)
    scale = min(_SHORTEST_SIDE / side, 3) if side < _SHORTEST_SIDE else 1
    if picture.width * picture.height > _LONGEST_SIDE**2:
        scale = _LONGEST_SIDE / (picture.width * picture.height) ** 0.5
    size = max(round(picture.width * scale), 1), max(round(picture.height * scale * stretch), 1)
    return picture.resize(size, Image.Resampling.LANCZOS)
