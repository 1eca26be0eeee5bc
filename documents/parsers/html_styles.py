"""Which elements of a page a reader does not see."""

import re

from lxml import etree

_HIDING = re.compile(
    r"(?:^|[;\s])(?:display\s*:\s*none|visibility\s*:\s*hidden|opacity\s*:\s*0(?:\.0*)?\s*(?:[;!]|$)"
    r"|(?:left|top|text-indent)\s*:\s*-\d{4})",
    re.IGNORECASE,
)
_TINY = re.compile(r"font-size\s*:\s*(?:0[a-z%]*|[01](?:\.\d+)?p[xt])\s*(?:[;!]|$)", re.IGNORECASE)
_WHITE = re.compile(r"(?:^|[;\s])color\s*:\s*(?:white|#fff(?:fff)?\b|rgb\(255,\s*255,\s*255\))", re.IGNORECASE)
_BACKDROP = "ancestor-or-self::*[@bgcolor or @background or @class or contains(@style, 'background')]"


class HiddenRules:
    """Inline styles, and those rules of the page's own style sheets that name one class or id."""

    def __init__(self, root: etree._Element) -> None:
        self._selectors: set[str] = set()
        self._has_backgrounds = False
        for sheet in root.iter("style"):
            css = re.sub(r"(?s)/\*.*?(?:\*/|$)", "", sheet.text or "")
            self._has_backgrounds |= "background" in css
            depth, selectors = 0, ""
            for text, brace in re.findall(r"([^{}]*)([{}]|$)", css):
                if brace == "{":
                    depth, selectors = depth + 1, text
                    continue
                # Rules inside @media hold only in print or on some screens.
                if depth == 1 and (_HIDING.search(text) or _TINY.search(text)):
                    self._selectors.update(selector.strip() for selector in selectors.split(","))
                depth = max(depth - 1, 0)

    def hides(self, element: etree._Element) -> bool:
        style = element.get("style", "")
        if element.get("hidden") not in (None, "until-found") or _HIDING.search(style):
            return True
        # Mail templates set a size of zero on a container, and a real one further in.
        if _TINY.search(style) and not element.xpath(".//*[contains(@style, 'font-size')]"):
            return True
        if _WHITE.search(style) and not self._has_backgrounds and not element.xpath(_BACKDROP):
            return True
        names = [f"#{element.get('id')}", *(f".{name}" for name in element.get("class", "").split())]
        return any(name in self._selectors or element.tag + name in self._selectors for name in names)
