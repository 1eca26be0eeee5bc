import pytest

from answering import calibrated
from tests.answering.written.conftest import endpoint
from tests.evaluation.helpers import LEAVE

__all__ = ["endpoint"]


@pytest.fixture(autouse=True)
def forget_thresholds(monkeypatch):
    """The database is rolled back after each test, and so must be what the process remembers of it."""
    monkeypatch.setattr(calibrated, "_memory", calibrated._Memory())


@pytest.fixture
def leave(library):
    return library.add("leave.md", LEAVE)
