"""The settings of the search cluster."""

import ssl
from pathlib import Path
from urllib.parse import urlsplit

from honestrag_site import environment as env
from operations.addresses import is_loopback

URL = "RAG_OPENSEARCH_URL"


def backend() -> str:
    name = env.text("RAG_SEARCH_BACKEND") and env.choice("RAG_SEARCH_BACKEND", ("postgres", "opensearch"))
    if name == "opensearch" and not addresses():
        raise env.BadSetting(URL, "the cluster's address when RAG_SEARCH_BACKEND is opensearch")
    return name


def addresses() -> list[str]:
    if "@" in env.text(URL):
        wanted = "without a user or password, which go into RAG_OPENSEARCH_USER and RAG_OPENSEARCH_PASSWORD"
        raise env.BadSetting(URL, wanted, secret=True)
    found = [address.strip().rstrip("/") for address in env.text(URL).split(",") if address.strip()]
    if not all(env.is_address(address) and not set(address) & set(" ?#") for address in found):
        raise env.BadSetting(URL, "addresses between commas, such as https://search-1:9200,https://search-2:9200")
    return found


def credentials(sent_to: list[str]) -> tuple[str, str]:
    user, password = env.text("RAG_OPENSEARCH_USER"), env.text("RAG_OPENSEARCH_PASSWORD")
    if bool(user) != bool(password):
        lacking, other = ("PASSWORD", "USER") if user else ("USER", "PASSWORD")
        raise env.BadSetting(f"RAG_OPENSEARCH_{lacking}", f"set when RAG_OPENSEARCH_{other} is", secret=True)
    if user and any(url.scheme == "http" and not is_loopback(url.hostname or "") for url in map(urlsplit, sent_to)):
        raise env.BadSetting(URL, "https addresses when a password is sent, unless they are on this machine")
    return user, password


def ca_file() -> str:
    if not env.text("RAG_OPENSEARCH_CA_FILE"):
        return ""
    file = env.folder("RAG_OPENSEARCH_CA_FILE", Path())
    try:
        ssl.create_default_context(cafile=file)
    except OSError as error:
        raise env.BadSetting("RAG_OPENSEARCH_CA_FILE", "a readable file of certificates in PEM form") from error
    return str(file)
