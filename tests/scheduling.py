"""How tests are shared between processes: in groups that keep fixtures together, the slow ones first."""

from enum import IntEnum

import pytest


class Phase(IntEnum):
    SERVER = 0  # slow, so none is left to run alone at the end
    DATABASE = 1
    COMMITTING = 2  # these empty the tables, and so must follow the other tests of the database
    PLAIN = 3


def _shares_with_its_package(item):
    definitions = item._fixtureinfo.name2fixturedefs.values()
    return any(overrides[-1].scope == "package" for overrides in definitions)


def phase_of(item):
    mark = item.get_closest_marker("django_db")
    if {"transactional_db", "live_server"} & set(item.fixturenames) or (mark and mark.kwargs.get("transaction")):
        return Phase.COMMITTING
    if mark or "db" in item.fixturenames:
        return Phase.DATABASE
    return Phase.SERVER if hasattr(item.module, "Product") or _shares_with_its_package(item) else Phase.PLAIN


def group_of(item):
    place = item.module.__package__ if _shares_with_its_package(item) else item.module.__name__
    return f"{phase_of(item):d}-{place}"


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group_of(item)))
    yield
    items.sort(key=group_of)
