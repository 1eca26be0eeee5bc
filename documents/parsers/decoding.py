"""The one place where bytes become text."""

import codecs
import contextlib
import re

from charset_normalizer import from_bytes

from documents.parsers.blocks import Unreadable

_CANDIDATES = [
    *("utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("cp932", "gb18030", "cp949", "cp950"),
]
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[mK]")  # pasted from a terminal
_WESTERN_ALPHABETS = ("äöüßé²", "àâæçéèêëîïôœùûü", "áéíñóúüºª", "àáâãçéêíóôõúºª", "àèéìòù", "åäöæøé")
_CHAOS_MARGIN = 0.05
_COHERENCE_MARGIN = 0.1


def decode(data: bytes, declared: str | None = None) -> str:
    """Return the text, with every kind of line end as a line feed."""
    text = _COLOUR_CODE.sub("", _decode(data, declared).removeprefix("\ufeff"))
    return re.sub(r"\r\n?", "\n", text)


def _decode(data: bytes, declared: str | None) -> str:
    # UTF-16 without a byte order mark can be valid UTF-8 too, but is full of NULs.
    if data.count(0) * 10 <= len(data) and not (declared or "").lower().startswith("iso-2022"):
        # One stray byte does not make a UTF-8 file something else.
        text = data.decode(errors="replace")
        if 10 * (text.count("\ufffd") - data.count("\ufffd".encode())) <= len(data) - len(text):
            return text
    if declared and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        with contextlib.suppress(LookupError, ValueError):
            name = codecs.lookup(declared).name
            if not name.startswith(("utf-16", "utf-32")):
                return data.decode("cp1252" if name == "iso8859-1" else name)  # as browsers do
    if _is_western(data):
        return data.decode("cp1252", "replace")
    matches = from_bytes(data, cp_isolation=_CANDIDATES, preemptive_behaviour=False, threshold=0.5)
    best = matches.best()
    if best is None:
        raise Unreadable("The file's text encoding was not recognised. Save it as UTF-8.")
    for match in matches:
        close = match.chaos <= best.chaos + _CHAOS_MARGIN and match.coherence >= best.coherence - _COHERENCE_MARGIN
        if close and "cp1252" in match.could_be_from_charset and not best.bom:
            return str(match)
    return str(best)


def _is_western(data: bytes) -> bool:
    """A few accents or curly quotes fit many code pages, and statistics then pick one at random."""
    letters = set(re.findall(r"[^\W\x00-\x7f]", data.decode("cp1252", "replace").lower()))
    few = not re.search(rb"\x00|[\x80-\xff]{4}", data)
    return few and any(letters <= set(alphabet) for alphabet in _WESTERN_ALPHABETS)
