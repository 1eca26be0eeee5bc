"""Server-sent events."""

import json
import logging
from collections.abc import Callable, Generator, Iterator
from contextlib import closing

from django.db import OperationalError
from django.http import StreamingHttpResponse

from answering.pipeline import Event, Run
from answering.written.llm import LlmUnavailable
from inference.errors import SetupError, TooLong

logger = logging.getLogger(__name__)


def stream(run: Run, shown: Callable[[Event], Event] = lambda event: event) -> StreamingHttpResponse:
    response = StreamingHttpResponse(_frames(run.events(), shown), content_type="text/event-stream")
    response["X-Accel-Buffering"] = "no"  # or nginx would hold the events back
    return response


def _frames(events: Generator[Event, None, None], shown: Callable[[Event], Event]) -> Iterator[str]:
    with closing(events):
        try:
            for event in events:
                yield ": waiting\n\n" if event.name == "waiting" else _frame(shown(event))
        except LlmUnavailable as error:
            yield _frame(Event("error", {"detail": str(error), "code": "llm_unavailable"}))
        except (TooLong, SetupError) as error:
            yield _frame(Event("error", {"detail": str(error)}))
        except OperationalError as error:
            logger.error("The database failed: %s", error)
            yield _frame(Event("error", {"detail": "The database is not available. Try again shortly."}))
        except Exception:
            logger.exception("Answering failed")
            yield _frame(Event("error", {"detail": "The server failed, and its log says why. Try again."}))


def _frame(event: Event) -> str:
    return f"event: {event.name}\ndata: {json.dumps(event.data)}\n\n"
