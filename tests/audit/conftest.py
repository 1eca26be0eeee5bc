import pytest

from accounts.actions import add_user
from tests.answering.written.conftest import endpoint
from tests.audit.samples import BIKES, SALARIES

__all__ = ["endpoint"]


@pytest.fixture
def auditor(library):
    """Holds only `everyone`."""
    return add_user("auditor", roles=["Auditor"], acting_user=None)


@pytest.fixture
def bikes(library):
    return library.add("bikes.md", BIKES, "everyone")


@pytest.fixture
def salaries(library):
    return library.add("salaries.md", SALARIES, "hr")
