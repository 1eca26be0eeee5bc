"""The XML parts inside Office and OpenDocument files."""

from typing import TypeAlias
from zipfile import ZipFile

from lxml import etree

Element: TypeAlias = etree._Element


def read_xml(archive: ZipFile, name: str) -> Element:
    """A part with all namespaces dropped, which differ between versions of a format. A missing part is empty."""
    if name not in archive.NameToInfo:
        return etree.Element("missing")
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(archive.read(name), parser)
    for element in root.iter(etree.Element):
        element.tag = element.tag.rpartition("}")[2]
        for key, value in element.items():
            element.set(key.rpartition("}")[2], value)
    return root


def number(text: str | None, default: int) -> int:
    return int(text) if text and text.isdecimal() else default
