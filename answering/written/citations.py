"""Citations as models write them: `[1]`, `[1][2]`, `[1, 2]`, `[1-3]`, and `[1, § 3 Abs. 1]`, which cites only 1."""

import re
from collections.abc import Iterable

_MARKER = re.compile(r"\s*\[\s*(?:(?:fact|source|passage)s? )?(\d{1,3}(?!\d)\s*(?:[,;–-][^\[\]]*)?)\]", re.IGNORECASE)
_CITED = re.compile(r"(\d{1,3})(?:\s*[–-]\s*(\d{1,3}))?")


def cited(text: str) -> list[int]:
    numbers: list[int] = []
    for marker in _MARKER.finditer(text):
        for item in re.split(r"[,;]|\band\b", marker[1]):
            span = _CITED.fullmatch(item.strip())
            if not span:
                break  # the rest is a place within the source
            numbers += range(int(span[1]), int(span[2] or span[1]) + 1)
    return list(dict.fromkeys(numbers))


def without_markers(text: str) -> str:
    return " ".join(_MARKER.sub("", text).split())


def marked(sentence: str, sources: Iterable[int]) -> str:
    """A `[3]` of the document's own, such as a footnote, becomes `(3)` so that it cannot pass for a citation."""
    return re.sub(r"\[(\d+)\]", r"(\1)", sentence) + " " + "".join(f"[{number}]" for number in sorted(set(sources)))
