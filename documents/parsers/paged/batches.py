import time
from collections.abc import Callable
from typing import Any

from documents.parsers import limits
from documents.parsers.paged.page import Page
from documents.parsers.part import Part

PAGES_IN_A_PART = 50
SECONDS_FOR_A_PART = 10.0


def read_batch(read_page: Callable[[int], Page], start: int, total: int, title: str = "") -> Part:
    """Read pages from the index `start` until a part is full or its time is up."""
    limits.check(total, limits.MAX_PAGES, "pages")
    deadline = time.monotonic() + SECONDS_FOR_A_PART
    pages: list[dict[str, Any]] = []
    for index in range(start, min(start + PAGES_IN_A_PART, total)):
        pages.append(read_page(index).to_json())
        if time.monotonic() > deadline:
            break
    end = start + len(pages)
    return Part({"title": title, "pages": pages}, end if end < total else None, total)
