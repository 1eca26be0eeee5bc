"""Rejoin the words that line ends have cut."""

import re
from collections import Counter
from collections.abc import Iterable

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_CUT = re.compile(r"([^\W\d_]+)[-‐]$")
_CONJUNCTIONS = {"and", "or", "und", "oder", "bzw", "sowie"}  # "pre- and post-flight"
_UNSPACED = re.compile("[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]")
_OPEN_ADDRESS = re.compile(r"(?:https?:|www\.)\S*[/=?&_]$")


class Vocabulary:
    """How the document itself spells its words decides whether a hyphen stays."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._counts: Counter[str] = Counter()
        cut = False
        for line in lines:
            words = _WORD.findall(line.lower())
            ends_cut = line.endswith(("-", "‐"))
            self._counts.update(words[cut : len(words) - ends_cut])
            cut = ends_cut

    def ending(self, line: str, following: str) -> str:
        """`line` as it has to end for `following` to be appended."""
        if _OPEN_ADDRESS.search(line) or (_UNSPACED.match(line[-1]) and _UNSPACED.match(following)):
            return line
        cut, rest = _CUT.search(line), _WORD.match(following)
        if not cut or not rest:
            return line if re.search(r"\w[-‐–—]$", line) else line + " "
        head, tail = cut[1].lower(), rest[0].lower()
        solid, hyphenated = self._counts[head + tail], self._counts[f"{head}-{tail}"]
        if solid != hyphenated:
            return line[:-1] if solid > hyphenated else line
        if tail in _CONJUNCTIONS:
            return line + " "
        both_words = min(len(head), len(tail)) > 3 and self._counts[head] and self._counts[tail]
        return line if both_words or not rest[0][0].islower() else line[:-1]
