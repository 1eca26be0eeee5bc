"""HTTP to the cluster. A request that fails on one node goes to the next, so each must be safe to repeat."""

import json
import os
import ssl
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import httpx2
from django.conf import settings

from documents.outages import SearchUnavailable
from retrieval.backends import choice

Json = dict[str, Any]
SECONDS = 20  # for a reply
PAUSES = (0.1, 0.4, 1.0)  # before each new round, while the cluster regroups after losing a node
PASSING = (429, 500, 502, 503, 504)


class IndexMissing(SearchUnavailable):
    """The cluster answers, but has no such index."""


class _Regrouping(Exception):
    """A node answered that it cannot do this just now."""


class Cluster:
    def __init__(self, addresses: Sequence[str], user: str, password: str, ca_file: str) -> None:
        self.addresses = list(addresses)
        self._first = os.getpid() % max(len(addresses), 1)  # the node that answered last; processes spread out
        self._http = httpx2.Client(
            auth=(user, password) if user else None,
            verify=ssl.create_default_context(cafile=ca_file or None),
            headers={"Accept-Encoding": "identity"},
            trust_env=False,  # a proxy for the internet must not see the terms
        )

    def call(
        self,
        method: str,
        path: str,
        body: Json | bytes | None = None,
        *,
        parts: Callable[[Json], Iterable[Json]] = lambda reply: [reply],
        allowed: Collection[int] = (),
        seconds: float = SECONDS,
    ) -> Json:
        """The reply, if each of its `parts` is whole or has an `allowed` status. Raises SearchUnavailable otherwise."""
        content = json.dumps(body).encode() if isinstance(body, dict) else body
        options: Json = {
            "content": content,
            "headers": {"Content-Type": f"application/{'x-ndjson' if isinstance(body, bytes) else 'json'}"},
            "timeout": httpx2.Timeout(seconds, connect=min(seconds, 3)),
        }
        reasons: dict[str, str] = {}
        silent: set[str] = set()
        for address in self._attempts(silent):
            try:
                reply = _parsed(self._http.request(method, f"{address}/{path}", **options))
                for part in [reply] if "error" in reply else parts(reply):
                    _require_whole(part, address, allowed)
            except httpx2.HTTPError as error:
                reasons[address] = _in_words(error)
                if not isinstance(error, httpx2.ReadError | httpx2.WriteError | httpx2.RemoteProtocolError):
                    silent.add(address)
            except _Regrouping as error:
                reasons[address] = str(error)
            else:
                self._first = self.addresses.index(address)
                return reply
        told = " ".join(f"{address} {reason}." for address, reason in reasons.items())
        raise SearchUnavailable(told or "RAG_OPENSEARCH_URL is not set.")

    def _attempts(self, silent: Collection[str]) -> Iterator[str]:
        for pause in (0, *PAUSES):
            order = self.addresses[self._first :] + self.addresses[: self._first]
            if left := [address for address in order if address not in silent]:
                time.sleep(pause)
                yield from left

    def search(self, name: str, *requests: Json, seconds: float = SECONDS) -> list[Json]:
        """Each from every shard, or none at all."""
        head = {"index": name, "allow_partial_search_results": False}
        body = as_lines(line for request in requests for line in (head, request))
        return list(
            self.call("POST", "_msearch", body, parts=lambda reply: reply["responses"], seconds=seconds)["responses"]
        )

    def write(self, name: str, lines: Iterable[Json]) -> None:
        """A bulk request. It names an alias, so that a lost index is never made anew without its mapping."""
        path = f"{name}/_bulk?require_alias=true&timeout=10s&filter_path=error,status,items.*.error.type,items.*.status"
        self.call("POST", path, as_lines(lines), parts=_failed_items, seconds=120)


def cluster() -> Cluster:
    secrets = settings.RAG_OPENSEARCH_USER, settings.RAG_OPENSEARCH_PASSWORD, settings.RAG_OPENSEARCH_CA_FILE
    return _connected(os.getpid(), choice.addresses(), *secrets)


@cache
def _connected(pid: int, addresses: tuple[str, ...], user: str, password: str, ca_file: str) -> Cluster:
    """By `pid`, since a fork must not share its parent's connections."""
    return Cluster(addresses, user, password, ca_file)


def as_lines(lines: Iterable[Json]) -> bytes:
    return "".join(f"{json.dumps(line)}\n" for line in lines).encode()


def _failed_items(reply: Json) -> Iterator[Json]:
    return (outcome for item in reply["items"] for outcome in item.values() if "error" in outcome)


def _parsed(response: httpx2.Response) -> Json:
    try:
        reply = dict(response.json())
    except (ValueError, TypeError):  # a proxy's page, or another kind of server
        return {"error": {"type": "no reply of OpenSearch"}, "status": response.status_code}
    if not response.is_success and response.status_code != 404:
        return {"error": reply.get("error", {}), "status": response.status_code}
    return reply


def _require_whole(part: Json, address: str, allowed: Collection[int]) -> None:
    """Only an error's type is passed on, since its message can quote a question or a document."""
    if "error" in part:
        status, error = part.get("status", 500), part["error"]
        kind = error.get("type", "no cause") if isinstance(error, dict) else "no cause"
        reason = f"answered with HTTP {status} ({kind})"
        if status in allowed:
            return
        if kind == "index_not_found_exception":
            raise IndexMissing(f"{address} has lost this installation's index.")
        if status in PASSING:
            raise _Regrouping(reason)
        fix = " Check RAG_OPENSEARCH_USER and RAG_OPENSEARCH_PASSWORD, and that user's rights." * (status in (401, 403))
        raise SearchUnavailable(f"{address} {reason}.{fix}")
    shards = part.get("_shards", {})
    lacks_shards = "hits" in part and shards.get("successful") != shards.get("total")
    if part.get("timed_out") or shards.get("failed") or lacks_shards:
        raise _Regrouping("answered for only some of the shards")


def _in_words(error: httpx2.HTTPError) -> str:
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return "has a certificate that is not trusted for that name. Check RAG_OPENSEARCH_CA_FILE"
    if isinstance(error, httpx2.TimeoutException):
        return "did not answer in time"
    return f"cannot be reached ({str(error) or type(error).__name__})"
