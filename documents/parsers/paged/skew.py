"""How crooked a scan is."""

import numpy as np
from PIL import Image, ImageOps

_MOST_DEGREES = 12
_LEAST_DEGREES = 0.3  # less does OCR no harm, while turning blurs the letters


def skew_of(picture: Image.Image) -> float:
    """The anticlockwise turn, in degrees, at which lines of text and the gaps between them contrast most."""
    small = ImageOps.invert(picture.reduce(max(max(picture.size) // 700, 1)))
    paper = int(np.median(np.asarray(small)))

    def contrast(degrees: float) -> float:
        turned = small.rotate(degrees, Image.Resampling.BILINEAR, fillcolor=paper)
        return float(np.square(np.diff(np.asarray(turned).sum(axis=1, dtype=float))).sum())

    rough = max(range(-_MOST_DEGREES, _MOST_DEGREES + 1), key=contrast)
    best = max((rough + step / 10 for step in range(-6, 7)), key=contrast)
    return best if abs(best) >= _LEAST_DEGREES and contrast(best) > 1.2 * contrast(0) else 0.0
