"""PNG, JPEG and TIFF, read by OCR. Each frame of a TIFF is a page."""

from pathlib import Path

from PIL import Image, ImageOps

from documents.parsers import limits
from documents.parsers.ocr import OcrUnavailable, recognise
from documents.parsers.options import Options
from documents.parsers.paged.batches import read_batch
from documents.parsers.paged.page import Page
from documents.parsers.part import Part

_PAGE_WIDTH = 600.0  # points; pictures rarely state their true size
_SHORTEST_SIDE, _LONGEST_SIDE = 2200, 5000  # pixels; Tesseract misreads small letters and is slow on large ones

Image.MAX_IMAGE_PIXELS = None  # every frame is checked against our own limit before it is decoded


def read_image(path: Path, start: int, options: Options) -> Part:
    with Image.open(path, formats=("PNG", "JPEG", "TIFF")) as image:

        def read_page(index: int) -> Page:
            image.seek(index)
            limits.check(image.width * image.height, limits.MAX_PIXELS, "pixels", "Scan it at 300 dpi.")
            try:
                return recognise(_prepared(image), index + 1, _PAGE_WIDTH, options)
            except OcrUnavailable as error:
                return Page(index + 1, 1, 1, [], problem=str(error))

        return read_batch(read_page, start, getattr(image, "n_frames", 1) if image.format == "TIFF" else 1)


def _prepared(image: Image.Image) -> Image.Image:
    """Grey on white, turned as a viewer shows it, and at a size that suits OCR."""
    across, down = (float(dpi) for dpi in image.info.get("dpi", (1, 1)))
    stretch = across / down if down and 1.5 < across / down < 2.5 else 1  # a fax has oblong pixels
    picture = ImageOps.exif_transpose(image)
    if picture.mode.startswith("I"):
        picture = picture.convert("I").point(lambda value: value / 256)
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    picture = picture.convert("L")
    side = max(picture.size)
    scale = min(_SHORTEST_SIDE / side, 3) if side < _SHORTEST_SIDE else 1
    if picture.width * picture.height > _LONGEST_SIDE**2:
        scale = _LONGEST_SIDE / (picture.width * picture.height) ** 0.5
    size = max(round(picture.width * scale), 1), max(round(picture.height * scale * stretch), 1)
    return picture.resize(size, Image.Resampling.LANCZOS)
