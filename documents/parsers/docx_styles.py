"""What Word keeps outside the text: styles, and the numbers that it counts for lists and headings."""

import re
from collections import defaultdict
from collections.abc import Iterator

from documents.parsers.archive import Element, number
from documents.parsers.markers import spell

_SPELLING = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}


def value(element: Element | None, path: str) -> str | None:
    """The `val` at `path`; "1" for a switch that is simply there."""
    found = None if element is None else element.find(path)
    return None if found is None else str(found.get("val", "1"))


class Styles:
    def __init__(self, root: Element) -> None:
        self._styles = {style.get("styleId"): style for style in root.iter("style")}

    def _chain(self, style_id: str | None) -> Iterator[Element]:
        seen = set()
        while style_id in self._styles and style_id not in seen:
            seen.add(style_id)
            yield self._styles[style_id]
            style_id = value(self._styles[style_id], "basedOn")

    def name(self, paragraph: Element) -> str:
        style_id = value(paragraph, "pPr/pStyle")
        return (value(self._styles.get(style_id), "name") or style_id or "").lower()

    def of_paragraph(self, paragraph: Element, path: str) -> str | None:
        sources = (paragraph, *self._chain(value(paragraph, "pPr/pStyle")))
        return next((found for source in sources if (found := value(source, f"pPr/{path}")) is not None), None)

    def of_run(self, run: Element, paragraph: Element, path: str) -> str | None:
        sources = (run, *self._chain(value(run, "rPr/rStyle")), *self._chain(value(paragraph, "pPr/pStyle")))
        return next((found for source in sources if (found := value(source, f"rPr/{path}")) is not None), None)

    def is_on(self, run: Element, paragraph: Element, switch: str) -> bool:
        return self.of_run(run, paragraph, switch) not in (None, "0", "false", "off")

    def heading_level(self, paragraph: Element) -> int:
        named = re.fullmatch(r"heading ?(\d)|title", self.name(paragraph))
        if named:
            return int(named[1] or 1)
        level = number(self.of_paragraph(paragraph, "outlineLvl"), 9)  # 9 is body text
        return level + 1 if level < 9 else 0


class Numbering:
    def __init__(self, root: Element) -> None:
        self._definitions = {each.get("abstractNumId"): each for each in root.iter("abstractNum")}
        self._lists = {each.get("numId"): each for each in root.iter("num")}
        self._counts: defaultdict[str | None, dict[int, int]] = defaultdict(dict)  # by definition, then depth
        self._used: set[tuple[str | None, int]] = set()

    def next_marker(self, list_id: str | None, depth: int) -> str:
        """Count one more item of a list, at a depth from 0. Returns "" where Word shows no marker."""
        level = self._level(list_id, depth)
        if level is None or value(level, "numFmt") == "none":
            return ""
        counts = self._counts[value(self._lists[list_id], "abstractNumId")]
        restart = value(self._lists[list_id], f"lvlOverride[@ilvl='{depth}']/startOverride")
        if restart and (list_id, depth) not in self._used:
            counts[depth] = number(restart, 1)
        else:
            counts[depth] = counts[depth] + 1 if depth in counts else number(value(level, "start"), 1)
        self._used.add((list_id, depth))
        for deeper in [each for each in counts if each > depth]:
            del counts[deeper]
        if value(level, "numFmt") == "bullet":
            return "-"

        def spelled(placeholder: re.Match[str]) -> str:
            at = int(placeholder[1]) - 1
            style = _SPELLING.get(value(self._level(list_id, at), "numFmt") or "", "1")
            return spell(counts.get(at, 1), style)

        return re.sub(r"%(\d)", spelled, value(level, "lvlText") or "").strip()

    def _level(self, list_id: str | None, depth: int) -> Element | None:
        if list_id not in self._lists:
            return None
        own = self._lists[list_id].find(f"lvlOverride/lvl[@ilvl='{depth}']")
        definition = self._definitions.get(value(self._lists[list_id], "abstractNumId"))
        if link := value(definition, "numStyleLink"):
            definition = next((each for each in self._definitions.values() if value(each, "styleLink") == link), None)
        return own if own is not None or definition is None else definition.find(f"lvl[@ilvl='{depth}']")
