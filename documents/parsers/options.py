from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Options:
    cache_dir: Path  # where Tesseract is installed if the system has none
    ocr_languages: str = "eng"  # as Tesseract names them: "eng+deu"
