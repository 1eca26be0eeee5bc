"""Threads for requests, started only when all others are busy. Each keeps a database connection of some megabytes."""

import threading
from typing import Any

from waitress.task import ThreadedTaskDispatcher


class Dispatcher(ThreadedTaskDispatcher):
    def __init__(self, most: int) -> None:
        super().__init__()
        self._most, self._adding = most, threading.Lock()

    def add_task(self, task: Any) -> None:
        with self._adding:
            with self.lock:
                started, needed = len(self.threads), self.active_count + len(self.queue) + 1
            if started < min(needed, self._most) and not self.stop_count:
                self.set_thread_count(started + 1)
            super().add_task(task)
