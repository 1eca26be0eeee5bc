"""How large a file may be. Each limit is checked before the work that it bounds."""

from documents.parsers.blocks import Unreadable

MAX_BYTES = 256 * 2**20
MAX_PAGES = 10_000  # also slides, and frames of a TIFF
MAX_PIXELS = 150_000_000  # of one image; A3 at 600 dpi has 70 million
MAX_UNPACKED_BYTES = 2**30  # of an Office or OpenDocument file
MAX_CELLS = 5_000_000  # of one sheet or table
MAX_DEPTH = 200  # of elements inside elements
MAX_MAIL_DEPTH = 8  # of mails attached to mails


def check(amount: int, limit: int, unit: str, fix: str = "Split it into smaller files.") -> None:
    if amount > limit:
        raise Unreadable(f"The file has {amount:,} {unit}, and the limit is {limit:,}. {fix}")


def check_depth(depth: int) -> None:
    check(depth, MAX_DEPTH, "or more levels of nesting", "Save it as PDF and add that instead.")
