"""PostgreSQL and OpenSearch refuse root, so root runs each as a system account that does nothing else."""

import fcntl
import os
import pwd
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from inference.errors import SetupError


def system_account(name: str, program: str, fix: str) -> pwd.struct_passwd | None:
    """The account, created if need be. None unless we are root."""
    if os.geteuid() != 0:
        return None
    with suppress(KeyError):
        return pwd.getpwnam(name)
    useradd = shutil.which("useradd", path="/usr/sbin:/sbin:/usr/bin")
    if useradd and Path("/proc/self/cwd").exists():
        # Two at once both succeed, and the second gives the account another id than the first one's files have.
        with Path(useradd).open("rb") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            subprocess.run([useradd, "--system", "--no-create-home", "--shell=/bin/false", name], capture_output=True)
    try:
        return pwd.getpwnam(name)
    except KeyError:
        raise SetupError(
            f"{program} does not run as root, and the account {name} could not be created for it. {fix}"
        ) from None
