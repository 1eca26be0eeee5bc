"""Labelled questions, and what makes an answer to one right."""

import json
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from django.core.exceptions import ValidationError

from answering.results import Quote


@dataclass(frozen=True)
class Case:
    question: str
    answerable: bool
    evidence: tuple[tuple[str, str], ...] = ()  # a file's path, and words in it that answer
    kind: str = ""

    def is_held_by(self, path: str, text: str) -> bool:
        return any(file == path and _words(words) in _words(text) for file, words in self.evidence)

    def is_answered_by(self, quotes: Iterable[Quote]) -> bool:
        return any(self.is_held_by(quote.passage.path, quote.text) for quote in quotes)


def _words(text: str) -> str:
    return " " + " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())) + " "


def read_cases(file: Path) -> list[Case]:
    """JSON Lines with `question`, `answerable`, and `evidence` as a list of `{file, quote}`."""
    try:
        lines = file.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeError) as error:
        raise ValidationError(f"{file} cannot be read as UTF-8 text: {error}") from error
    cases = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
            evidence = tuple((str(item["file"]), str(item["quote"])) for item in row.get("evidence") or ())
            if row["answerable"] is not bool(evidence):
                raise ValueError("answerable must be true with evidence, or false without")
            cases.append(Case(str(row["question"]), row["answerable"], evidence, str(row.get("kind", ""))))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
            raise ValidationError(f"{file}, line {number}, is not a labelled question: {cause}.") from error
    return cases
