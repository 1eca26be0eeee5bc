"""Server-sent events."""

import json
import logging
from collections.abc import Callable, Generator, Iterator
from contextlib import closing

from django.http import StreamingHttpResponse

from answering.formats.llm.client import LlmUnavailable
from answering.pipeline import Event, Run
from documents import outages
from inference.errors import SetupError, TooLong
from retrieval.backends.registry import backend
from retrieval.slots import Overloaded

logger = logging.getLogger(__name__)
EVENT = {"type": "object", "properties": {"event": {"type": "string"}, "data": {"type": "string"}}}  # its schema
KEEP_ALIVE = ": waiting\n\n"


def stream(run: Run, shown: Callable[[Event], Event] = lambda event: event) -> StreamingHttpResponse:
    def frame(event: Event) -> str:
        return KEEP_ALIVE if event.name == "waiting" else f"event: {event.name}\ndata: {json.dumps(event.data)}\n\n"

    return stream_as(run, lambda event: frame(shown(event)))


def stream_as(run: Run, frame: Callable[[Event], str]) -> StreamingHttpResponse:
    backend().require_available()  # while the status can still be 503
    response = StreamingHttpResponse(_frames(run.events(), frame), content_type="text/event-stream")
    response["X-Accel-Buffering"] = "no"  # or nginx would hold the events back
    return response


def _frames(events: Generator[Event, None, None], frame: Callable[[Event], str]) -> Iterator[str]:
    """Events as frames. The HTTP status has been sent by now, so an error becomes the last event."""
    with closing(events):
        try:
            yield from map(frame, events)
        except Overloaded as error:
            yield frame(Event("error", {"detail": str(error), "code": error.default_code}))
        except LlmUnavailable as error:
            yield frame(Event("error", {"detail": str(error), "code": "llm_unavailable"}))
        except TooLong as error:
            yield frame(Event("error", {"detail": str(error), "code": "too_long"}))
        except SetupError as error:
            outage = outages.behind(error)
            yield frame(Event("error", outage._asdict() if outage else {"detail": str(error)}))
        except Exception as error:
            logger.exception("Answering failed")
            unknown = {"detail": "The server failed, and its log says why. Try again."}
            yield frame(Event("error", outage._asdict() if (outage := outages.behind(error)) else unknown))
