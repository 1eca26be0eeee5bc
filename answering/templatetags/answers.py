"""Shape an Answer for its template. Text is only ever cut into runs here; the templates escape it."""

import re
from itertools import groupby, pairwise

from django import template

from answering.presenting import Json
from retrieval.serializers import place_of

register = template.Library()
register.filter("place", place_of)
_CODE = re.compile(r"`[^`\n]+`")
_CELL_EDGE = re.compile(r"(?<!\\)\|")


@register.filter
def percent(share: float) -> str:
    return f"{share:.0%}"


@register.filter
def source(answer: Json, index: int) -> Json:
    found: Json = next(source for source in answer["sources"] if source["index"] == index)
    return found


@register.filter
def sides(pair: Json) -> list[Json]:
    scopes = pair.get("scopes", ["", ""])
    return [
        {"index": n, "quote": q, "scope": s} for n, q, s in zip(pair["sources"], pair["quotes"], scopes, strict=True)
    ]


@register.filter
def cards(answer: Json) -> list[Json]:
    """One card a context: quotes from the same paragraph or list are marked in it together."""
    found: dict[tuple[str, int | str], Json] = {}
    for fact in answer["facts"]:
        origin = source(answer, fact["source"])
        blocks = fact["blocks"] or [_bare(origin["text"], fact)]
        key = origin["document_id"], blocks[0].get("position", fact["context"])
        card = found.setdefault(key, {"source": origin, "facts": [], "blocks": {}, "numbers": []})
        card["facts"].append(fact)
        for block in blocks:
            marks = card["blocks"].setdefault(block.get("position", 0), block | {"marks": []})["marks"]
            marks += [block["mark"]] if block["mark"] else []
        if all(fact["source"] not in other["numbers"] for other in found.values()):
            card["numbers"].append(fact["source"])  # each source's anchor stands once
    return [card | {"blocks": [block for _, block in sorted(card["blocks"].items())]} for card in found.values()]


def _bare(text: str, fact: Json) -> Json:
    return {
        "kind": "paragraph",
        "level": 0,
        "group": 0,
        "text": text,
        "links": [],
        "mark": [fact["start"], fact["end"]],
    }


@register.filter
def grouped(blocks: list[Json]) -> list[Json]:
    """Neighbouring blocks as tables, lists and plain flow."""

    def shape(block: Json) -> tuple[str, int]:
        if block["kind"] in ("row", "header"):
            return "table", block["group"]
        return ("list", 0) if block["kind"] == "item" or (block["level"] and block["group"]) else ("flow", 0)

    return [{"shape": key[0], "blocks": list(members)} for key, members in groupby(blocks, shape)]


@register.filter
def runs(block: Json) -> list[Json]:
    return _runs(block, 0, len(block["text"]))


@register.filter
def cells(block: Json) -> list[list[Json]]:
    edges = [edge.start() for edge in _CELL_EDGE.finditer(block["text"])]
    found = [_runs(block, left + 1, right) for left, right in pairwise(edges)] or [runs(block)]
    return [[run | {"text": run["text"].replace("\\|", "|")} for run in cell] for cell in found]


def _runs(block: Json, start: int, end: int) -> list[Json]:
    """Pieces of the text that are each wholly in or out of every mark, link and piece of inline code."""
    text, marks, links = block["text"], block.get("marks", []), block["links"]
    codes = [] if block["kind"] == "code" else [code.span() for code in _CODE.finditer(text)]
    ticks = {at for left, right in codes for at in (left, right - 1)}
    cuts = {start, end, *ticks, *(at + 1 for at in ticks), *(at for span in marks + links for at in span[:2])}
    return [
        {
            "text": text[left:right],
            "marked": any(a <= left < b for a, b in marks),
            "code": any(a <= left < b for a, b in codes),
            "target": next((target for a, b, target in links if a <= left < b), ""),
        }
        for left, right in pairwise(sorted(at for at in cuts if start <= at <= end))
        if left not in ticks
    ]


@register.filter
def with_markers(answer: Json) -> list[Json]:
    """The answer's text, cut at each `[n]` that names a cited source."""
    quotes = {str(fact["source"]): fact["quote"] for fact in reversed(answer["facts"])}
    pieces = re.split(r"\[(\d+)\]", answer["answer"])
    return [
        {"index": piece, "quote": quotes[piece]}
        if at % 2 and piece in quotes
        else {"text": f"[{piece}]" if at % 2 else piece}
        for at, piece in enumerate(pieces)
    ]
