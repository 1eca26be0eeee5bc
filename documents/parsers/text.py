"""Plain text: paragraphs, lists, underlined headings and indented commands."""

import re
import textwrap
from collections.abc import Iterator
from itertools import groupby, pairwise

from documents.parsers.blocks import Kind, Parsed
from documents.parsers.decoding import decode
from documents.parsers.markers import MARKER, typed_marker
from documents.parsers.outline import Outline
from documents.parsers.runs import BREAK, Run, drop_prefix, split_lines

_RULE = re.compile(r"\s*([=~_*-])\1{2,}\s*")
_HASH_HEADING = re.compile(r"(#{1,6}) +(?=\S)")
_RECORD = re.compile(r"\s*(?:[A-Z][\w-]*(?: [\w-]+){0,2}: |\[?\d{4}-\d\d-\d\d[ T]\d)")  # "Owner: ...", a log line
_NARROWEST_WRAP = 40


def parse_text(data: bytes) -> Parsed:
    return parse_plain(decode(data))


def parse_plain(text: str) -> Parsed:
    lines = [Run(line.rstrip(), line=n) for n, line in enumerate(textwrap.dedent(text).split("\n"), 1)]
    outline = Outline()
    indents: list[int] = []  # of the open lists' markers
    for paragraph in _paragraphs(lines):
        first, indent = paragraph[0].text, _indent(paragraph[0])
        if len(paragraph) == 2 and _RULE.fullmatch(paragraph[1].text):
            outline.add(Kind.HEADING, paragraph[:1], level=1 if "=" in paragraph[1].text else 2)
            indents = []
        elif len(paragraph) == 1 and (hashes := _HASH_HEADING.match(first)):
            outline.add(Kind.HEADING, drop_prefix(paragraph, _HASH_HEADING), level=len(hashes[1]))
            indents = []
        elif marker := typed_marker(first):
            indents = [*(outer for outer in indents if outer < indent), indent]
            runs = drop_prefix(_unwrap(paragraph), MARKER)
            outline.add(Kind.ITEM, runs, level=len(indents), marker=marker, group=outline.list_group())
        else:
            indents = [outer for outer in indents if outer < indent]
            group = outline.list_group() if indents else 0
            if _is_code(paragraph):
                code = textwrap.dedent("\n".join(line.text for line in paragraph))
                outline.add(Kind.CODE, split_lines(code, paragraph[0].line, Run("")), level=len(indents), group=group)
            else:
                outline.add(Kind.PARAGRAPH, _unwrap(paragraph), level=len(indents), group=group)
    return Parsed(outline.blocks)


def _paragraphs(lines: list[Run]) -> Iterator[list[Run]]:
    """Lines between blank ones, cut again at list items and rules. A heading keeps its underline."""
    for filled, stretch in groupby(lines, key=lambda line: bool(line.text)):
        current: list[Run] = []
        for line in stretch if filled else ():
            if _RULE.fullmatch(line.text):
                if current:
                    yield [*current, line] if len(current) == 1 and len(current[0].text) < 100 else current
                current = []
            elif current and _starts_item(line, current):
                yield current
                current = [line]
            else:
                current.append(line)
        if current:
            yield current


def _starts_item(line: Run, above: list[Run]) -> bool:
    """A wrapped sentence can put "12." at the start of a line too."""
    marker = typed_marker(line.text)
    introduced = above[-1].text.endswith((":", ".")) or typed_marker(above[0].text)
    return bool(marker and (introduced or marker in ("-", "1.", "1)", "a)", "(a)")))


def _indent(line: Run) -> int:
    text = line.text.expandtabs(4)
    return len(text) - len(text.lstrip())


def _is_code(lines: list[Run]) -> bool:
    prose = lines[-1].text.endswith((".", ":", "?", "!")) and lines[0].text.lstrip()[0].isupper()
    return lines[0].text.lstrip().startswith("$ ") or (all(_indent(line) >= 4 for line in lines) and not prose)


def _unwrap(lines: list[Run]) -> list[Run]:
    """Join the lines that only ended because the next word did not fit."""
    width = max(_NARROWEST_WRAP, *(len(line.text) for line in lines))
    runs = []
    for line, following in pairwise(lines):
        word = following.text.split()[0]
        full = len(line.text) + len(word) >= 0.8 * width
        wrapped = (full or word[0].islower()) and not _RECORD.match(following.text)
        runs.append(line._replace(text=line.text + (" " if wrapped else BREAK)))
    return [*runs, lines[-1]]
