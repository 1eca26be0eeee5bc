"""Links between documents. One to a document that the reader may not read looks like one that leads nowhere."""

import posixpath
from functools import cache
from urllib.parse import unquote, urlencode, urlsplit

from django.urls import reverse

from accounts.models import User
from documents import access
from documents.models import Document
from documents.viewer.shapes import Resolver


def resolver(user: User, document: Document) -> Resolver:
    peers = access.readable(user).filter(folder=document.folder_id).exclude(current=None)

    @cache
    def resolve(target: str) -> str:
        try:
            parts = urlsplit(target)
        except ValueError:
            return ""
        path = unquote(parts.path)
        if parts.scheme or parts.netloc or "\x00" in path:
            return ""
        found = document.pk if not path else None
        if path:
            wanted = _spellings(document, path)
            known = dict(peers.filter(path__in=wanted).order_by("created_at").values_list("path", "pk"))
            found = next((known[spelling] for spelling in wanted if spelling in known), None)
        section = f"?{urlencode({'section': unquote(parts.fragment)})}" if parts.fragment else ""
        return reverse("document", args=[found]) + section if found else ""

    return resolve


def _spellings(document: Document, path: str) -> list[str]:
    """The paths that a link may mean, as site generators allow, the likeliest first."""
    here = posixpath.dirname(document.path)
    joined = [posixpath.join(here, path)]
    if path.endswith("/") or not posixpath.splitext(path)[1]:
        joined.append(posixpath.join(posixpath.splitext(document.path)[0], path))  # each page is served as a folder
    if document.folder_id is None:
        joined.append(posixpath.basename(path.rstrip("/")))  # an upload has no folders
    spellings = []
    for whole in (posixpath.normpath(one).lstrip("/") for one in joined):
        stem = whole.removesuffix(".html")
        spellings += [whole, f"{stem}.md", f"{stem}.html", f"{stem}/index.md", f"{stem}/README.md"]
    return spellings
