import uuid
from urllib.parse import quote

import psycopg
import pytest


@pytest.fixture(autouse=True)
def backup_folder(tmp_path, settings):
    settings.RAG_BACKUP_DIR = tmp_path / "backups"
    return settings.RAG_BACKUP_DIR


@pytest.fixture
def empty_database(django_db_setup, settings):
    """The URL of a new database, whose owner is no superuser, as on a managed PostgreSQL."""
    name, host = f"site_{uuid.uuid4().hex}", settings.DATABASES["default"]["HOST"]
    server = {"host": host, "port": 5432, "user": "honestrag", "autocommit": True}
    with psycopg.connect(dbname="postgres", **server) as admin:
        admin.execute(f"CREATE ROLE {name} LOGIN")
        admin.execute(f"CREATE DATABASE {name} OWNER {name}")
        with psycopg.connect(dbname=name, **server) as inside:
            inside.execute("CREATE EXTENSION vector")
    return f"postgres://{name}@{quote(host, safe='')}:5432/{name}"
