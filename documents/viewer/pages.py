"""Which documents are shown as pictures of their pages, and those pictures."""

from contextlib import suppress
from pathlib import PurePath

from documents import originals
from documents.models import Version
from documents.parser_process import ParserProcess
from documents.parsers.blocks import NotADocument, Unreadable
from documents.parsers.detection import Format, detect
from documents.viewer import pictures
from inference.errors import SetupError

SECONDS = 30
_painter = ParserProcess()  # PyMuPDF is not thread-safe, and a file can crash it


def pictured_format(version: Version) -> Format | None:
    if not version.pages or PurePath(version.name).suffix.lower() == ".pptx":
        return None
    with suppress(Unreadable, NotADocument, FileNotFoundError, SetupError), originals.on_disk(version) as path:
        found = detect(path, version.name)
        return found if found in (Format.PDF, Format.IMAGE) else None
    return None


def picture(version: Version, format: Format, number: int) -> bytes:
    """Raises Unreadable or ParserStopped."""
    with originals.on_disk(version) as path:
        return _painter.call(SECONDS, pictures.draw, path, format, number)
