import threading
from types import SimpleNamespace

from operations.server.threads import Dispatcher
from tests.product import eventually


def test_a_thread_is_started_only_when_all_others_are_busy():
    dispatcher, served, release = Dispatcher(3), [], threading.Event()
    for _ in range(5):
        dispatcher.add_task(SimpleNamespace(service=lambda: None))
        eventually(lambda: not dispatcher.queue and not dispatcher.active_count)
    assert len(dispatcher.threads) == 1
    for number in range(5):
        dispatcher.add_task(SimpleNamespace(service=lambda number=number: (served.append(number), release.wait())))
    eventually(lambda: len(served) == 3)
    assert len(dispatcher.threads) == 3 and len(dispatcher.queue) == 2
    release.set()
    eventually(lambda: len(served) == 5)
    dispatcher.shutdown()
