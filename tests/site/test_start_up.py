"""What goes wrong at start-up is said in one plain message, with the fix."""

import re
import socket
from pathlib import Path

import pytest

from tests.product import Product, free_port


def complaint(done):
    """The last line of a command that failed without a traceback."""
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    return done.stderr.strip().splitlines()[-1]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("RAG_CHUNK_TOKENS", "many"),
        ("RAG_PUBLIC_URL", "kb.example.com"),
        ("RAG_ALLOWED_HOSTS", "*"),
        ("RAG_RATE_LIMIT", "30"),
        ("RAG_PROFILE", "klingon"),
        ("RAG_LANGFUSE_URL", "http://127.0.0.1:1"),
        ("DATABASE_URL", "mysql://me:hunter2@localhost/db"),
        ("RAG_DATA_DIR", "/dev/null/data"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, name, value):
    done = Product(tmp_path).run("serve", **{name: value})
    assert name in complaint(done)
    assert "hunter2" not in done.stderr


def test_settings_are_read_from_a_dotenv_file(tmp_path):
    (tmp_path / ".env").write_text("\ufeffRAG_CHUNKER=magic\r\n")
    said = complaint(Product(tmp_path).run("serve", PYTHON_DOTENV_DISABLED="0"))
    assert "RAG_CHUNKER must be one of sentence, fixed, semantic, not 'magic'" in said


def test_an_unreachable_database_is_named(tmp_path):
    done = Product(tmp_path).run("stats", DATABASE_URL=f"postgres://me@127.0.0.1:{free_port()}/db")
    assert "Cannot reach the database" in complaint(done) and "DATABASE_URL" in complaint(done)


def test_a_taken_port_and_a_failed_download_are_named_and_leave_nothing_running(tmp_path):
    product = Product(tmp_path).migrated()
    with socket.create_server(("127.0.0.1", product.port)):
        said = complaint(product.run("serve", "--port", product.port))
    assert f"Port {product.port} is taken" in said and "--port" in said
    done = product.run("serve", "--port", product.port, RAG_EMBED_MODEL="example/absent", HF_HUB_OFFLINE="1")
    assert "Could not download the model example/absent" in complaint(done)
    assert "Check the name, the network" in complaint(done)
    assert product.processes() == []


def test_the_example_file_lists_every_setting():
    root = Path(__file__).resolve().parents[2]
    files = ("settings.py", "environment.py", "cluster.py", "sharing.py", "smtp.py")
    source = "".join((root / "honestrag_site" / name).read_text() for name in files)
    composed = re.findall(r"\$\{(\w+)", (root / "docker-compose.yml").read_text())
    listed = re.findall(r"^#(\w+)=", (root / ".env.example").read_text(), re.MULTILINE)
    assert set(listed) == {*re.findall(r'"(RAG_[A-Z0-9_]+|DATABASE_URL)"', source), *composed}
