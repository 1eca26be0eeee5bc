"""OpenDocument text. Its elements map closely to HTML's, so it is renamed into HTML and read as that."""

import re
from io import BytesIO
from zipfile import ZipFile

from lxml import etree

from documents.parsers.archive import Element, number, read_xml
from documents.parsers.blocks import Parsed, Unreadable
from documents.parsers.detection import LOCKED
from documents.parsers.html import parse_tree

_TAGS = {
    "p": "p",
    "a": "a",
    "line-break": "br",
    "list-item": "li",
    "list-header": "div",
    "section": "div",
    "text-box": "div",
    "table": "table",
    "table-header-rows": "thead",
    "table-rows": "tbody",
    "table-row-group": "tbody",
    "table-row": "tr",
    "table-cell": "td",
}
_ATTRIBUTES = {
    "href": "href",
    "start-value": "value",
    "number-columns-spanned": "colspan",
    "number-rows-spanned": "rowspan",
}
_DROPPED = (
    *("annotation", "tracked-changes", "table-of-content", "covered-table-cell", "table-column", "table-columns"),
    *("desc", "binary-data", "number", "forms"),
)


def parse_odt(data: bytes) -> Parsed:
    with ZipFile(BytesIO(data)) as archive:
        if read_xml(archive, "META-INF/manifest.xml").find(".//encryption-data") is not None:
            raise Unreadable(LOCKED)
        content = read_xml(archive, "content.xml")
        roots = (read_xml(archive, "styles.xml"), content)
        title = read_xml(archive, "meta.xml").findtext("meta/title") or ""
    styles = {style.get("name"): style for root in roots for style in root.iter("style", "list-style")}
    body = content.find("body")
    etree.strip_elements(body, *_DROPPED, with_tail=False)
    _move_notes_out(body)
    counts: dict[str, int] = {}
    translated = [(element, *_as_html(element, styles, counts)) for element in body.iter(etree.Element)]
    for element, tag, attributes in translated:
        element.tag = tag
        element.attrib.clear()
        element.attrib.update(attributes)
    return Parsed(parse_tree(body, numbered=False), title=title)


def _move_notes_out(body: Element) -> None:
    """Footnotes and text boxes stand in the middle of a sentence; they are read after its paragraph."""
    for element in reversed(body.xpath("//note-body | //text-box")):
        paragraph = next(element.iterancestors("p", "h"), None)
        citation = element.getparent().find("note-citation")
        if citation is not None:
            citation.text = f"[{citation.text or ''}]"
            if (first := element.find("p")) is not None:
                first.text = f"{citation.text} {first.text or ''}"
        if paragraph is not None:
            paragraph.addnext(element)


def _as_html(element: Element, styles: dict[str, Element], counts: dict[str, int]) -> tuple[str, dict[str, str]]:
    attributes = {html: element.get(odf) for odf, html in _ATTRIBUTES.items() if element.get(odf)}
    style = styles.get(element.get("style-name"), etree.Element("style"))
    names = f"{element.get('style-name')} {style.get('parent-style-name')}"
    if element.tag == "hidden-text" or style.xpath("text-properties[@display='none']"):
        attributes["hidden"] = ""
    if element.tag in ("s", "tab"):
        element.text = " " * min(number(element.get("c"), 1), 80)
    if element.tag == "h" or (element.tag == "p" and re.search(r"\bTitle\b", names)):
        return f"h{min(max(number(element.get('outline-level'), 1), 1), 6)}", attributes
    if element.tag == "p" and "Preformatted" in names:
        return "pre", attributes
    if element.tag == "list":
        return _list(element, styles, counts)
    return _TAGS.get(element.tag, "span"), attributes


def _list(element: Element, styles: dict[str, Element], counts: dict[str, int]) -> tuple[str, dict[str, str]]:
    lists = [element, *element.iterancestors("list")]
    name = next((each.get("style-name") for each in lists if each.get("style-name") in styles), None)
    level = styles[name].find(f"list-level-style-number[@level='{len(lists)}']") if name else None
    if level is None:
        return "ul", {}
    key = f"{name} {len(lists)}"
    continued = element.get("continue-numbering") == "true" or element.get("continue-list")
    start = counts[key] if continued and key in counts else number(level.get("start-value"), 1)
    counts[key] = start + len(element.findall("list-item"))
    style = level.get("num-format") or "1"
    return "ol", {"start": str(start), "type": style, "data-delimiter": level.get("num-suffix", ".")}
