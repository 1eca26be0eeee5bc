"""Arrange blocks for their template. Text is only ever cut into runs here; the template escapes it."""

import re
from collections.abc import Callable
from itertools import groupby, pairwise
from typing import Any

Json = dict[str, Any]
Resolver = Callable[[str], str]  # from a link's target to an address of ours, or ""
_CODE = re.compile(r"`[^`\n]+`")
_CELL_EDGE = re.compile(r"(?<!\\)\|")
DEEPEST = 4


def shaped(blocks: list[Json], resolve: Resolver = lambda target: "") -> list[Json]:
    """Neighbouring blocks as tables, lists, call-outs and plain flow. Each block has the `marks` to highlight."""
    groups = []
    for (shape, _), members in groupby(blocks, _shape):
        cut = [_with_runs(block, resolve) for block in members]
        titled = shape == "note" and len(cut) > 1 and len(cut[0]["text"]) < 80 and not cut[0]["text"].endswith(".")
        groups.append({"shape": shape, "blocks": cut, "titled": titled})
    return groups


def _shape(block: Json) -> tuple[str, int]:
    if block["kind"] in ("row", "header"):
        return "table", block["group"]
    if block["kind"] == "item" or (block["level"] and block["group"] and block["kind"] != "heading"):
        return "list", 0
    return ("note", block["group"]) if block["kind"] == "note" else ("flow", 0)


def _with_runs(block: Json, resolve: Resolver) -> Json:
    text = block["text"]
    block = block | {"depth": min(block["level"], DEEPEST)}
    if block["kind"] not in ("row", "header"):
        return block | {"runs": runs(block, 0, len(text), resolve)}
    edges = [edge.start() for edge in _CELL_EDGE.finditer(text)]
    ranges = [(left + 1, right) for left, right in pairwise(edges)] or [(0, len(text))]
    cells = [runs(block, left, right, resolve) for left, right in ranges]
    return block | {"cells": [[run | {"text": run["text"].replace("\\|", "|")} for run in cell] for cell in cells]}


def runs(block: Json, start: int, end: int, resolve: Resolver) -> list[Json]:
    """Pieces of the text that are each wholly in or out of every mark, link and piece of inline code."""
    text, marks, links = block["text"], block["marks"], block["links"]
    codes = [] if block["kind"] == "code" else [code.span() for code in _CODE.finditer(text, start, end)]
    ticks = {at for left, right in codes for at in (left, right - 1)}
    cuts = {start, end, *ticks, *(at + 1 for at in ticks), *(at for span in (*marks, *links) for at in span[:2])}
    pieces = []
    for left, right in pairwise(sorted(at for at in cuts if start <= at <= end)):
        if left not in ticks:
            target = next((target for a, b, target in links if a <= left < b and text[left:right].strip()), "")
            state = {"marked": any(a <= left < b for a, b in marks), "code": any(a <= left < b for a, b in codes)}
            pieces.append({"text": text[left:right], "target": target, "href": target and resolve(target), **state})
    return pieces
