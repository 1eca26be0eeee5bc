"""A frame of a PNG, JPEG or TIFF as a viewer shows it, for OCR and for display alike."""

from pathlib import Path

from PIL import Image, ImageOps

from documents.parsers import limits


def open_image(path: Path) -> Image.Image:
    Image.MAX_IMAGE_PIXELS = None  # every frame is checked against our own limit before it is decoded
    return Image.open(path, formats=("PNG", "JPEG", "TIFF"))


def frame(image: Image.Image, index: int) -> tuple[Image.Image, float]:
    """The frame upright, in 8 bits and on white, and the factor by which its height must be stretched."""
    image.seek(index)
    limits.check(image.width * image.height, limits.MAX_PIXELS, "pixels", "Scan it at 300 dpi.")
    across, down = (float(dpi) for dpi in image.info.get("dpi", (1, 1)))
    stretch = across / down if down and 1.5 < across / down < 2.5 else 1  # a fax has oblong pixels
    picture = ImageOps.exif_transpose(image)
    if picture.mode.startswith("I"):
        picture = picture.convert("I").point(lambda value: value / 256)
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    return picture, stretch
