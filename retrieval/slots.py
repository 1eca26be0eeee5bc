"""A process works on only a few questions and searches at once, as each uses every core. The others wait in turn."""

import threading
from bisect import insort
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from uuid import UUID

from django.conf import settings
from rest_framework.exceptions import APIException

from documents.ingest import priority


class Overloaded(APIException):
    status_code = 503
    default_detail = "The server is busy with other questions. Try again in a few seconds."
    default_code = "overloaded"
    wait = 5  # seconds, sent as Retry-After


class SlotQueue:
    """A semaphore that serves in rounds: one request of each user a round, and within it in order of arrival."""

    def __init__(self) -> None:
        self.running = 0
        self.waiting: list[tuple[int, int]] = []  # the round and the place in the order of arrival, sorted
        self._round = 0  # of the request that was served last
        self._next_round: dict[UUID | None, int] = {}  # by user
        self._arrivals = count()
        self._changed = threading.Condition()
        self.check: Callable[[], object] = lambda: None  # raises Overloaded while no slot may be given

    def enter(self, *, returning: bool = False, user_id: UUID | None = None) -> None:
        """Wait for a slot. A `returning` caller has work half done, so it goes to the front and is never refused."""

        def is_served() -> bool:
            return self.waiting[0] == ticket and self.running < settings.RAG_QUESTIONS_AT_ONCE

        if not returning:
            self.check()
        with self._changed:
            ticket = -1 if returning else self._take_round(user_id), next(self._arrivals)
            insort(self.waiting, ticket)
            try:
                if not self._changed.wait_for(is_served, None if returning else settings.RAG_QUEUE_SECONDS):
                    raise Overloaded
                self.running += 1
                self._round = max(self._round, ticket[0])
            finally:
                self.waiting.remove(ticket)
                self._changed.notify_all()

    def _take_round(self, user_id: UUID | None) -> int:
        if not self.waiting:  # what a user asked while nobody waited is not held against them
            self._next_round.clear()
        taken = max(self._round, self._next_round.get(user_id, 0))
        self._next_round[user_id] = taken + 1
        return taken

    def leave(self) -> None:
        with self._changed:
            self.running -= 1
            self._changed.notify_all()


queue = SlotQueue()


@dataclass
class _Slot:
    user_id: UUID | None
    held: bool = False
    claimed: bool = False

    def take(self, *, returning: bool = False) -> None:
        queue.enter(returning=returning, user_id=self.user_id)
        self.held = True
        self.claimed = priority.claim() or priority.claim()

    def give_up(self) -> None:
        if self.held:
            self.held = False
            queue.leave()
        if self.claimed:
            self.claimed = False
            priority.release()


_slots: dict[int, _Slot] = {}  # by thread; not a thread-local, since another thread may close an abandoned generator


@contextmanager
def slot(user_id: UUID | None = None) -> Iterator[None]:
    """Wait for a slot and hold it, which also pauses ingest. Raises Overloaded. Inside another slot it does nothing."""
    thread = threading.get_ident()
    if thread in _slots:
        yield
        return
    ours = _slots[thread] = _Slot(user_id)
    try:
        ours.take()
        yield
    finally:
        del _slots[thread]
        ours.give_up()


@contextmanager
def released() -> Iterator[None]:
    """Give up the current slot during a wait that needs no CPU, and take it back afterwards."""
    ours = _slots.get(threading.get_ident())
    if ours is None or not ours.held:
        yield
        return
    ours.give_up()
    try:
        yield
    except Exception:  # the caller may recover and carry on; a closed or interrupted one needs no slot
        ours.take(returning=True)
        raise
    ours.take(returning=True)
