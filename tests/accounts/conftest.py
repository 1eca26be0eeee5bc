import pytest

from tests.accounts.helpers import person


@pytest.fixture
def ada(library):
    """Holds `hr`, and has a password."""
    return person("ada", "hr")


@pytest.fixture
def manager(library):
    """Has the Admin role and `hr`, but not `legal`."""
    return person("manager", "hr", roles=["Admin"])


@pytest.fixture
def counsel(library):
    """Holds `legal`."""
    return person("counsel", "legal")
