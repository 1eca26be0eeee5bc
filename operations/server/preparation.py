"""Fetch what a first start lacks, side by side, and tell how far each part is."""

import itertools
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from inference.errors import failed_download, may_pass

LANES = 3  # models at once. More would only take the cores from the largest, which decides when the start ends
PAUSES = (2, 5, 15, 30, 60)  # seconds before each further try; the last is repeated
REPORT_SECONDS = 10
NICENESS = 5


@dataclass(frozen=True)
class Part:
    """A model or a program."""

    label: str  # anyone may see it, so it holds no name or path
    folder: Path
    is_there: Callable[[], bool]
    fetch: Callable[[], object]
    progress: Callable[[], tuple[int, int] | None] = lambda: None
    takes_a_lane: bool = True
    gives_way: bool = False  # on the cores, to the server and to the parts that decide when the start ends


@dataclass
class Step:
    part: Part
    begun: bool = False
    done: bool = False
    setback: str = ""  # why the last try failed
    error: Exception | None = None  # why there is no further try

    @property
    def percent(self) -> int | None:
        return self._reading()[0]

    @property
    def state(self) -> str:
        return self._reading()[1]

    def _reading(self) -> tuple[int | None, str]:
        if self.done:
            return 100, "done"
        done, total = self.part.progress() or (0, 0)
        percent = 100 * done // total if total else None
        if self.setback and not self.begun:
            return percent or 0, "failed, and will be tried again"
        if not self.begun:
            return 0, "waiting"
        if percent is None:
            return None, "under way"
        return percent, f"{percent}% of {total / 1e6:,.0f} MB" if done < total else "being checked"


@dataclass
class Preparation:
    """Leaving its `with` block stops the work. What has come is kept for the next start."""

    tell: Callable[[str], object]
    retry: bool = False
    steps: dict[Path, Step] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._lanes, self._stopped = threading.Semaphore(LANES), threading.Event()
        self._told, self._told_at = "", time.monotonic()

    def __enter__(self) -> "Preparation":
        return self

    def begin(self, parts: Iterable[Part]) -> None:
        """In this order, those that are neither there nor begun."""
        for part in parts:
            if part.folder not in self.steps and not part.is_there():
                step = Step(part)
                self.steps = self.steps | {part.folder: step}  # a new one, as pages read it from other threads
                threading.Thread(target=self._work, args=[step], daemon=True).start()

    def has(self, parts: Iterable[Part]) -> bool:
        """Whether all of these have come. Raises what ended any step, and tells the progress now and then."""
        for step in self.steps.values():
            if step.error:
                raise step.error
        self._report()
        return all(self.steps[part.folder].done for part in parts if part.folder in self.steps)

    def finish(self, parts: list[Part], meanwhile: Callable[[], object] = lambda: None) -> None:
        self.begin(parts)
        while not self.has(parts):
            meanwhile()
            time.sleep(0.1)

    def _report(self) -> None:
        if time.monotonic() - self._told_at >= REPORT_SECONDS:
            left = "; ".join(f"{step.part.label}: {step.state}" for step in self.steps.values() if not step.done)
            if left and left != self._told:
                self.tell(left)
            self._told, self._told_at = left, time.monotonic()

    def _work(self, step: Step) -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])  # or each child would report Ctrl-C
        if step.part.gives_way and sys.platform == "linux":  # where it holds for this thread and its children alone
            os.nice(NICENESS)
        for pause in itertools.chain(PAUSES, itertools.repeat(PAUSES[-1])):
            try:
                self._try(step)
                return
            except Exception as error:
                if self._stopped.is_set() or not (self.retry and may_pass(error)):
                    step.error = error
                    return
                step.begun, step.setback = False, failed_download(error)
                self.tell(f"{step.setback} Trying again in {pause} s; check the name, the network and HTTPS_PROXY.")
            if self._stopped.wait(pause):
                return

    def _try(self, step: Step) -> None:
        with self._lanes if step.part.takes_a_lane else nullcontext():
            if not self._stopped.is_set():
                step.begun = True
                step.part.fetch()
                step.done, step.setback = True, ""

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        deadline = time.monotonic() + 3
        # Again and again, since a step may be just about to start its child.
        while self._is_at_work() and time.monotonic() < deadline:
            for child in psutil.Process().children():
                with suppress(psutil.Error):
                    if any(word.startswith("inference.") for word in child.cmdline()):
                        child.kill()
            time.sleep(0.05)

    def _is_at_work(self) -> bool:
        return any(s.begun and not (s.done or s.error) for s in self.steps.values())
