import errno
import re

NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


class SetupError(Exception):
    """Something that the installation needs is missing. The message says what, and how to fix it."""


class DownloadFailed(SetupError):
    def __init__(self, what: str, cause: object) -> None:
        reason = next(iter(str(cause).strip().splitlines()), type(cause).__name__).rstrip(".")
        super().__init__(
            f"Could not download {what}: {reason}. Check the name, the network and HTTPS_PROXY, then start again; "
            "what was already downloaded is kept."
        )


def failed_download(error: Exception) -> str:
    """What could not be downloaded and why, or nothing. It goes by the words, as a child process hands on no more."""
    found = re.search(r"^(Could not download .*\.) Check the name", str(error), re.MULTILINE)
    return found[1] if found else ""


def may_pass(error: Exception) -> bool:
    """Whether a download is worth another try. The hub answers a mistyped name with 401 or 404."""
    cause = failed_download(error)
    return bool(cause) and not re.search(r": (Client error ')?40[14] ", cause)


class TooLong(ValueError):
    """A text does not fit a model. Nothing is ever cut to make it fit."""


class NeedsTorch(SetupError):
    def __init__(self, what: str) -> None:
        super().__init__(
            f"{what} needs torch, which is not installed. Run `scripts/setup.sh torch` in the checkout, or "
            "install the package with its `torch` extra, then start again."
        )
