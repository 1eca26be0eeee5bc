"""Admit only so many questions and searches, so that threads are always left for pages and for the health check."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import cast
from uuid import UUID

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse, StreamingHttpResponse
from django.template.loader import render_to_string

from accounts.acting import View
from accounts.authentication import token_for
from operations.server import startup
from retrieval import slots
from retrieval.slots import Overloaded

ASKING = {"/api/v1/query", "/api/v1/query/stream", "/api/v1/search", "/v1/chat/completions", "/mcp", "/ask"}
SEARCH_PAGE = "/search"
SPARE_THREADS = 8
SHARE = 2  # a user gets another place while they hold fewer than this many times the free ones


class NotReady(Overloaded):
    default_detail = "The server has just started and is still reading the documents. Try again in a few seconds."
    default_code = "not_ready"


class StillStarting(NotReady):
    default_detail = "The server is still starting: its database or models are being prepared. Try again shortly."


def _start_in_the_way() -> type[NotReady] | None:
    """A question waits for the last seconds of a start, but not for a download."""
    if startup.is_fetching():
        return StillStarting
    return None if startup.ready.wait(settings.RAG_QUEUE_SECONDS) else NotReady


def _refuse_while_fetching() -> None:
    """For the pages that search on the side, such as a pin's."""
    if startup.is_fetching():
        raise StillStarting


def places() -> int:
    return int(settings.RAG_QUESTIONS_AT_ONCE + settings.RAG_QUEUE_LENGTH)


class Places:
    """Places for running requests. The fewer are free, the fewer one user may hold."""

    def __init__(self, count: int) -> None:
        self.free, self._held, self._lock = count, Counter[UUID | None](), threading.Lock()

    def take(self, user_id: UUID | None) -> bool:
        with self._lock:
            if self._held[user_id] >= SHARE * self.free:
                return False
            self._held[user_id] += 1
            self.free -= 1
            return True

    def release(self, user_id: UUID | None) -> None:
        with self._lock:
            self._held -= Counter([user_id])
            self.free += 1


_shared: list[Places] = []  # those of this process's web server, once it has started


@contextmanager
def admitted(user_id: UUID) -> Iterator[None]:
    """Hold a place for a question that did not come over HTTP. Raises Overloaded."""
    own = _shared[-1] if _shared else Places(places())
    if not own.take(user_id):
        raise Overloaded
    try:
        if cause := _start_in_the_way():
            raise cause
        yield
    finally:
        own.release(user_id)


class Admission:
    """A request has its place until its reply ends. With none free, it is refused before it touches the database."""

    def __init__(self, view: View) -> None:
        self.view, self.places = view, Places(places())
        _shared[:] = [self.places]
        slots.queue.check = _refuse_while_fetching

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if not (request.path in ASKING or (request.path == SEARCH_PAGE and request.GET.get("q"))):
            return self.view(request)
        if not self.places.free or not self.places.take(user_id := _user_id(request)):
            return refusal(request)
        release, response = partial(self.places.release, user_id), None
        try:
            cause = _start_in_the_way()
            response = refusal(request, cause) if cause else self.view(request)
        finally:
            if isinstance(response, StreamingHttpResponse):
                response.streaming_content = _Held(cast(Iterator[bytes], response.streaming_content), release)
            else:
                release()
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return refusal(request, type(error)) if isinstance(error, Overloaded) else None


def _user_id(request: HttpRequest) -> UUID | None:
    """All of a user's tokens and sessions have one share. This lets nobody in: the view still authenticates."""
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    token = token_for(secret) if scheme.lower() == "bearer" else None
    return token.user_id if token else request.user.pk


class _Held:
    """A streamed body that frees its place when closed. A generator would not, if it was never started."""

    def __init__(self, frames: Iterator[bytes], release: Callable[[], None]) -> None:
        self.frames, self.taken = frames, [release]

    def __iter__(self) -> Iterator[bytes]:
        return self.frames

    def close(self) -> None:
        if self.taken:
            self.taken.pop()()


def refusal(request: HttpRequest, cause: type[Overloaded] = Overloaded) -> HttpResponse:
    detail, code, headers = cause.default_detail, cause.default_code, {"Retry-After": str(cause.wait)}
    if request.path == SEARCH_PAGE or request.path.startswith(("/pins/", "/admin/")):
        title = "The server is starting" if issubclass(cause, NotReady) else "The server is busy"
        page = render_to_string("error.html", {"title": title, "detail": detail})
        return HttpResponse(page, status=503, headers=headers)
    body: dict[str, object] = {"detail": detail, "code": code}
    if request.path.startswith("/v1/"):  # as OpenAI's clients expect it
        body["error"] = {"message": detail, "type": "server_error", "param": None, "code": code}
    return JsonResponse(body, status=503, headers=headers)
