from concurrent.futures import ThreadPoolExecutor

import pytest

from inference.errors import SetupError
from operations import privileges

# Like the real one, it looks for the name before it takes its turn at the file.
USERADD = """#!/bin/sh
[ -s "$0.ids" ] && exit 9
sleep 0.2
echo $$ >>"$0.ids"
"""


@pytest.fixture
def useradd(tmp_path, monkeypatch):
    program, ids = tmp_path / "useradd", tmp_path / "useradd.ids"
    program.write_text(USERADD)
    program.chmod(0o700)
    ids.touch()

    def getpwnam(name):
        if not (given := ids.read_text().split()):
            raise KeyError(name)
        return given[-1]

    monkeypatch.setattr(privileges.os, "geteuid", lambda: 0)
    monkeypatch.setattr(privileges.shutil, "which", lambda *_, **__: str(program))
    monkeypatch.setattr(privileges.pwd, "getpwnam", getpwnam)
    return program


def test_starts_at_the_same_moment_make_the_account_once(useradd):
    with ThreadPoolExecutor(3) as pool:
        accounts = set(pool.map(lambda _: privileges.system_account("db", "PostgreSQL", ""), range(3)))

    assert useradd.with_suffix(".ids").read_text().split() == list(accounts)
    assert len(accounts) == 1


def test_an_account_that_cannot_be_made_is_named_with_the_fix(useradd):
    useradd.write_text("#!/bin/sh\nexit 1\n")

    with pytest.raises(SetupError, match=r"the account db could not be created for it\. Set DATABASE_URL"):
        privileges.system_account("db", "PostgreSQL", "Set DATABASE_URL.")
