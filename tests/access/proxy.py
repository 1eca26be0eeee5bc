"""nginx with a certificate of its own, configured by the block in docs/admin/rollout.md."""

import re
import socket
import subprocess
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from django.conf import settings

from inference.programs import install
from tests.product import eventually

GUIDE = Path(__file__).resolve().parents[2] / "docs" / "admin" / "rollout.md"


def write_certificate(folder):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=localhost")
    day, now = timedelta(days=1), datetime.now(UTC)
    draft = x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), now - day, now + day)
    draft = draft.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
    pem = serialization.Encoding.PEM
    (folder / "kb.pem").write_bytes(draft.sign(key, hashes.SHA256()).public_bytes(pem))
    (folder / "kb.key").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def nginx(folder, port, upstream, directives=""):
    """Yields the certificate's file."""
    program = install("nginx", ["nginx"], settings.RAG_CACHE_DIR) / "sbin" / "nginx"
    write_certificate(folder)
    block = re.search(r"```nginx\n(.*?)```", GUIDE.read_text(), re.DOTALL)[1]
    for documented, ours in {"443": f"127.0.0.1:{port}", "http://127.0.0.1:8000": upstream, "/etc/ssl": folder}.items():
        block = re.sub(rf"(?<= ){documented}\b", str(ours), block)
    scratch = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    config, log = folder / "nginx.conf", folder / "nginx.log"
    config.write_text(
        f"daemon off; master_process off; user root root; pid {folder}/nginx.pid; events {{}}"
        f"http {{ access_log off; {scratch} {directives} {block} }}"
    )
    process = subprocess.Popen([program, "-p", folder, "-c", config, "-e", log])
    try:
        eventually(lambda: process.poll() is not None or _listens(port))
        assert process.poll() is None, log.read_text()
        yield folder / "kb.pem"
    finally:
        process.terminate()
        process.wait(30)
