"""Restore a backup where nothing is stored yet. The database goes in last, in one transaction."""

from contextlib import ExitStack, suppress
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import connection

from accounts import audit, commands
from honestrag_site import datadir, schema, upgrade
from honestrag_site.backups import archive, dumps
from inference.errors import SetupError


def restore(file: Path) -> archive.Manifest:
    with archive.Reader(file) as reader, schema.locked():
        manifest = reader.manifest
        _require_empty_database()
        present = _originals_in_place(manifest)
        _require_own_folder(reader)
        reader.verify()
        schema.require_pgvector()
        with ExitStack() as undo:
            _put_originals(reader, present, undo)
            _put_data_files(reader, undo)
            with reader.open(archive.DATABASE) as sql:
                dumps.load(sql)
            undo.pop_all()
        upgrade.apply()
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")
        audit.record("backup.restored", acting_user=None, file=file.name, made_at=manifest.made_at.isoformat())
    return manifest


def _require_empty_database() -> None:
    if connection.introspection.table_names():
        target, fix = (
            (str(settings.RAG_DATA_DIR), "Set RAG_DATA_DIR to a new folder")
            if settings.RAG_EMBEDDED_DATABASE
            else ("The database in DATABASE_URL", "Set DATABASE_URL to a new database")
        )
        raise SetupError(
            f"{target} is not empty, and a restore overwrites nothing. {fix}, and restore before any other command."
        )


def _originals_in_place(manifest: archive.Manifest) -> set[str]:
    """Those of this backup may stay, as after an interrupted restore. Any other would later be swept as an orphan."""
    present: set[str] = set()
    with suppress(FileNotFoundError):
        present = set(default_storage.listdir("")[1])
    for name in present:
        expected = manifest.sha256.get(archive.ORIGINALS + name)
        if expected is None:
            raise SetupError(
                f"The storage of originals is not empty: it holds {name!r}, which is not of this backup. "
                "Restore into a new RAG_DATA_DIR or an empty bucket."
            )
    return {name for name in present if _digest(name) == manifest.sha256[archive.ORIGINALS + name]}


def _digest(name: str) -> str:
    with default_storage.open(name) as original:
        return archive.digest_of(original)


def _require_own_folder(reader: archive.Reader) -> None:
    """With DATABASE_URL, the data folder may still be that of another installation, whose key must stay."""
    folder = settings.RAG_DATA_DIR
    if not settings.RAG_EMBEDDED_DATABASE and (folder / "postgres").exists():
        with (folder / "secret_key").open("rb") as key:
            if archive.digest_of(key) != reader.manifest.sha256[archive.SECRET_KEY]:
                raise SetupError(f"{folder} holds another installation. Set RAG_DATA_DIR to a new folder.")


def _put_originals(reader: archive.Reader, present: set[str], undo: ExitStack) -> None:
    names = [name for name in reader.manifest.named(archive.ORIGINALS) if name not in present]
    for name in commands.bar("Restoring originals", names, disable=None):
        default_storage.delete(name)  # what an interrupted restore left of it
        with reader.open(archive.ORIGINALS + name) as member:
            content = File(member)
            content.size = reader.size(archive.ORIGINALS + name)
            default_storage.save(name, content)
        undo.callback(default_storage.delete, name)


def _put_data_files(reader: archive.Reader, undo: ExitStack) -> None:
    for name in reader.manifest.named(archive.DATA):
        file = settings.RAG_DATA_DIR / name
        if file.exists():
            undo.callback(datadir.write, file, file.read_bytes())
        else:
            undo.callback(file.unlink, missing_ok=True)
        with reader.open(archive.DATA + name) as member:
            datadir.write(file, member.read())
