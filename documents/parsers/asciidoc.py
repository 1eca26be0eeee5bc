"""AsciiDoc, rendered to HTML by Asciidoctor, which is installed when the first such file arrives."""

import os
import shutil
import subprocess
from dataclasses import replace
from functools import cache

from documents.parsers.archive import Element
from documents.parsers.blocks import Parsed, Unreadable
from documents.parsers.decoding import decode
from documents.parsers.html import html_tree, read_tree
from documents.parsers.options import Options
from documents.parsers.text import parse_plain
from inference.errors import DownloadFailed
from inference.programs import ASCIIDOCTOR, install

# In secure mode a document can neither include a file nor fetch an address.
_ARGUMENTS = ["--safe-mode=secure", "--quiet", "--out-file=-", "-"]
_ATTRIBUTES = ["stylesheet!", "nofooter", "toc!", "sectlinks!", "sectanchors!", "experimental", "backend=html5"]
_AS_TEXT = (
    "Asciidoctor could not be downloaded, so the file was read as plain text, with its markup and comments. "
    "Install it or check the network, then add the file again."
)


def parse_asciidoc(data: bytes, options: Options) -> Parsed:
    text = decode(data).replace("\x00", "")
    if (found := _find_asciidoctor(options)) is None:
        return replace(parse_plain(text), warnings=[_AS_TEXT])
    command, environment = found
    done = subprocess.run(
        [command, *(f"--attribute={attribute}" for attribute in _ATTRIBUTES), *_ARGUMENTS],
        input=text.encode(errors="ignore"),
        capture_output=True,
        env=os.environ | environment | {"RUBYOPT": "-Eutf-8"},
        check=False,
    )
    if done.returncode:
        raise Unreadable("Asciidoctor could not read the file. Check it with `asciidoctor`, and add it again.")
    root = html_tree(done.stdout.decode(errors="replace"))
    _simplify(root)
    return read_tree(root, numbered=False)


@cache
def _find_asciidoctor(options: Options) -> tuple[str, dict[str, str]] | None:
    """The command, and what its environment needs."""
    if command := shutil.which("asciidoctor"):
        return command, {}
    try:
        prefix = install(*ASCIIDOCTOR, options.cache_dir)
    except (DownloadFailed, OSError):
        return None
    return str(prefix / "bin" / "asciidoctor"), {"GEM_HOME": str(prefix / "share" / "rubygems")}


def _simplify(root: Element) -> None:
    """Say in plain HTML what Asciidoctor says with its classes."""
    for call_out in root.xpath("//div[starts-with(@class, 'admonitionblock')]"):
        call_out.set("class", "admonition")
        call_out.find("table").set("role", "presentation")
    for item in root.xpath("//ul[@class='checklist']/li/p[starts-with(text(), '❏')]"):
        item.text = item.text.replace("❏", "☐", 1)
    for link in root.xpath("//a[@class='bare include']"):
        link.set("data-unread", "an included file")
    for note in root.xpath("//div[@id='footnotes']/div/a[1]"):
        note.text, note.tail = f"[{note.text}]", (note.tail or "").removeprefix(".")
    for text in root.xpath("//text()[contains(., '\\$')][not(ancestor::pre or ancestor::code)]"):  # around a formula
        setattr(text.getparent(), "tail" if text.is_tail else "text", text.replace("\\$", ""))
