"""The data folder: database, originals and secret key, closed to other users."""

import secrets
from pathlib import Path

from filelock import FileLock

from inference.errors import SetupError


def create(data_dir: Path, cache_dir: Path) -> None:
    for name, folder in (("RAG_DATA_DIR", data_dir), ("RAG_CACHE_DIR", cache_dir)):
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise SetupError(f"Cannot create {folder}: {error.strerror}. Set {name} to a folder of yours.") from error
    try:
        data_dir.chmod(0o700)
        with FileLock(data_dir / "secret_key.lock"):
            if not (data_dir / "secret_key").exists():
                draft = data_dir / "secret_key.draft"
                draft.touch(0o600)
                draft.write_text(secrets.token_urlsafe(50), encoding="ascii")
                draft.rename(data_dir / "secret_key")
    except OSError as error:
        raise SetupError(
            f"Cannot write to {data_dir}: {error.strerror}. Run as its owner, or set RAG_DATA_DIR to a folder of yours."
        ) from error


def secret_key(data_dir: Path) -> str:
    """The stored key, or a throwaway one for commands such as `help` that open no data folder."""
    try:
        return (data_dir / "secret_key").read_text(encoding="ascii").strip()
    except OSError:
        return secrets.token_urlsafe(50)
