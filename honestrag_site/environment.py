"""Read settings from the environment or `.env`. A bad value raises an error that names the setting."""

import ipaddress
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar, cast
from urllib.parse import urlsplit

import dj_database_url
import platformdirs
from django.http.request import split_domain_port
from dotenv import load_dotenv

from inference.errors import SetupError
from operations.addresses import is_loopback

Option = TypeVar("Option", bound=str)
PACKAGE = Path(__file__).resolve().parent
PERIODS = {"s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hour": 3600, "day": 86400}

for _folder in (Path.cwd(), PACKAGE.parent):
    load_dotenv(_folder / ".env", encoding="utf-8-sig")


class BadSetting(SetupError):
    def __init__(self, name: str, wanted: str, *, secret: bool = False) -> None:
        found = "" if secret else f", not {os.environ.get(name, '')!r}"
        super().__init__(f"{name} must be {wanted}{found}. Correct it in the environment or in .env.")


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def matching(name: str, default: str, pattern: str, wanted: str) -> str:
    value = text(name, default)
    if not re.fullmatch(pattern, value):
        raise BadSetting(name, wanted)
    return value


def pairs(name: str, example: str) -> list[tuple[str, str]]:
    """Separated by semicolons. The last `=` parts a pair, so its left side may be an LDAP name."""
    split = (item.rpartition("=") for item in text(name).split(";") if item.strip())
    found = [(left.strip(), right.strip()) for left, _, right in split]
    if not all(left and right for left, right in found):
        raise BadSetting(name, f"of the form {example}")
    return found


def integer(name: str, default: int, *, least: int, most: int) -> int:
    wanted = f"a whole number from {least} to {most}"
    value = int(matching(name, str(default), r"[0-9]{1,12}", wanted))
    if not least <= value <= most:
        raise BadSetting(name, wanted)
    return value


def fraction(name: str) -> float | None:
    value = matching(name, "", r"|0|1(\.0*)?|0?\.[0-9]+", "a number from 0 to 1")
    return float(value) if value else None


def choice(name: str, options: Sequence[Option]) -> Option:
    """The first option is the default."""
    value = text(name, options[0]).lower()
    if value not in options:
        raise BadSetting(name, "one of " + ", ".join(options))
    return cast(Option, value)


def flag(name: str) -> bool:
    return choice(name, ("off", "on", "false", "true", "0", "1")) in ("on", "true", "1")


def token(name: str) -> str:
    if not re.fullmatch(r"|[!-~]{16,}", text(name)):
        raise BadSetting(name, "at least 16 ASCII characters without spaces", secret=True)
    return text(name)


def is_address(value: str, *, path_allowed: bool = True) -> bool:
    try:
        parts = urlsplit(value)
        good = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return good and (path_allowed or not (parts.path or parts.query or parts.fragment))


def address(name: str, example: str, *, path_allowed: bool = True) -> str:
    value = text(name).rstrip("/")
    if value and not is_address(value, path_allowed=path_allowed):
        raise BadSetting(name, f"an address such as {example}" + ("" if path_allowed else ", with no path"))
    return value


def secure_address(name: str, example: str) -> str:
    value = address(name, example)
    if value.startswith("http:") and not is_loopback(urlsplit(value).hostname or ""):
        raise BadSetting(name, f"an https address such as {example}, unless it is on this machine")
    return value


def hosts(name: str) -> list[str]:
    """A port may be given, as it stands in an address, but a host is allowed on any."""
    found = [split_domain_port(host.strip())[0] for host in text(name).split(",") if host.strip()]
    if not all(found):
        raise BadSetting(name, "host names between commas, such as web,host.docker.internal")
    return found


def ip_address(name: str) -> str:
    try:
        return text(name) and str(ipaddress.ip_address(text(name)))
    except ValueError as error:
        raise BadSetting(name, "one IP address, such as 127.0.0.1") from error


def openid_provider(issuer: str, client_id: str, secret: str, scopes: str) -> dict[str, Any]:
    """The provider as django-allauth wants it."""
    options = {"server_url": issuer, "scope": scopes.split(), "oauth_pkce_enabled": True}
    app = {"provider_id": "oidc", "client_id": client_id, "secret": secret, "settings": options}
    return {"openid_connect": {"APPS": [app] if issuer else []}}


def rate(name: str, default: str) -> tuple[int, int] | None:
    """A count and a period in seconds, or None for `off`."""
    value = matching(name, default, rf"off|[1-9][0-9]{{0,8}}/({'|'.join(PERIODS)})", "a rate such as 30/min, or off")
    count, _, period = value.partition("/")
    return None if value == "off" else (int(count), PERIODS[period])


def database(name: str) -> dict[str, Any] | None:
    if not text(name):
        return None
    try:
        parsed = dict(dj_database_url.parse(text(name)))
    except ValueError:
        parsed = {}
    if parsed.get("ENGINE") != "django.db.backends.postgresql" or not parsed.get("NAME"):
        raise BadSetting(name, "of the form postgres://user:password@host:5432/database", secret=True)
    return parsed


def folder(name: str, default: Path) -> Path:
    return Path(text(name, str(default))).expanduser().resolve()


def _folder_setting(name: str, for_root: str, for_others: Path) -> Path:
    return folder(name, Path(for_root) if os.geteuid() == 0 else for_others)


def data_dir() -> Path:
    return _folder_setting("RAG_DATA_DIR", "/var/lib/honestrag", platformdirs.user_data_path("honestrag"))


def cache_dir() -> Path:
    return _folder_setting("RAG_CACHE_DIR", "/var/cache/honestrag", platformdirs.user_cache_path("honestrag"))
