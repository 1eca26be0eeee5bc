"""A start whose models have not come yet: one is held by its lock, and the hub refuses another."""

import re
import shutil
import signal
import tempfile
import threading
from pathlib import Path

import httpx2
import pytest
import requests
from django.conf import settings
from filelock import FileLock
from huggingface_hub.utils import hf_raise_for_status

from inference import store
from inference.errors import DownloadFailed, may_pass
from inference.hub import downloading
from operations.server import parts, startup
from operations.server.preparation import Part, Preparation
from tests import loopback
from tests.product import Product, eventually

QUESTION = {"question": "What colour are visitor badges?"}


class Refusing(loopback.Handler):
    def do_GET(self):
        self.server.asked.set()
        self.server.answer.wait()
        self.begin(403, {"Content-Length": "0"})

    do_HEAD = do_GET


@pytest.fixture
def hub():
    with loopback.Server(Refusing) as server:
        server.asked, server.answer = threading.Event(), threading.Event()
        server.handle_error = lambda *_: None  # a client that was killed
        yield server.start()
        server.answer.set()


@pytest.fixture
def cache():
    """With the programs, and no model. Not under tmp_path, which PostgreSQL's account may not enter."""
    folder = Path(tempfile.mkdtemp(prefix="honestrag-cache-"))
    folder.chmod(0o755)
    (folder / "models").mkdir()
    for name in ("programs", "injection"):
        (settings.RAG_CACHE_DIR / name).mkdir(exist_ok=True)
        (folder / name).symlink_to(settings.RAG_CACHE_DIR / name)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def product(tmp_path, cache, hub):
    hubs = {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "0", "NO_PROXY": "127.0.0.1"}
    product = Product(tmp_path, RAG_CACHE_DIR=str(cache), **hubs).migrated()
    yield product
    product.stop()


def deliver(cache, wanted):
    for part in parts.models():
        link = cache / "models" / part.folder.name
        if wanted(part.label) and not link.exists():
            link.symlink_to(part.fetch())


def post_form(browser, address, form_at, data, files=None):
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get(form_at).text)[1]
    return browser.post(address, data | {"csrfmiddlewaretoken": token}, files=files)


def test_the_first_admin_signs_up_and_uploads_while_the_models_come_and_an_interrupted_start_resumes(
    product, cache, hub
):
    deliver(cache, lambda label: label not in ("Embedder", "Reranker"))
    embedder = store.folder_of("embedder", settings.RAG_EMBED_MODEL, cache)
    serve = [product.command, "serve", "--port", str(product.port)]
    with FileLock(embedder.with_suffix(".lock")), requests.Session() as browser:
        browser.trust_env = False
        product.launch(serve)
        link, password = product.setup_link(), "correct horse battery"
        assert f"is starting at {product.url}" in product.log.read_text() and not product.is_up()
        page = post_form(browser, link, link, data={"username": "ada", "password1": password, "password2": password})
        assert "still starting" in page.text and "Reranker" in page.text
        file = {"uploads": ("badges.md", b"# Visitors\n\nVisitor badges are blue.\n")}
        fields = {"tags": re.search(r'name="tags" value="([^"]+)" data-alone', page.text)[1], "trust": "internal"}
        assert post_form(browser, f"{product.url}/library/upload", product.url, data=fields, files=file).ok

        assert hub.asked.wait(60)
        product.server.send_signal(signal.SIGINT)  # to the server alone, while its child waits for the hub
        assert product.server.wait(60) == 0
        eventually(lambda: product.processes() == [], 10)
        assert "Traceback" not in product.log.read_text()

        hub.answer.set()
        product.launch(serve)
        eventually(lambda: "Trying again" in product.log.read_text())
        token = product.output("token", "ada").strip()
        cause = f"Could not download the model {settings.RAG_RERANK_MODEL}"
        assert cause in product.log.read_text()
        eventually(lambda: cause in browser.get(f"{product.url}/starting").text)
        deliver(cache, lambda label: label == "Embedder")

        def ask():
            return browser.post(
                f"{product.url}/api/v1/query", json=QUESTION, headers={"Authorization": f"Bearer {token}"}
            )

    eventually(lambda: product.call("GET", "stats", token)[1]["ready"] == 1)
    status, health = product.call("GET", "health")
    assert (status, health["status"]) == (503, "starting")
    reply = ask()
    assert (reply.status_code, reply.headers["Retry-After"], reply.json()["code"]) == (503, "5", "not_ready")

    deliver(cache, lambda label: True)
    eventually(lambda: "Ready for questions" in product.log.read_text())
    assert product.call("GET", "health")[0] == 200
    assert "blue" in ask().json()["answer"]
    assert "still starting" not in browser.get(product.url).text


@pytest.fixture
def failing_start(tmp_path):
    """This process as a server whose database is not open yet. No query is allowed, as the test has no database."""
    part = Part("Judge", tmp_path, lambda: False, lambda: None, lambda: (1_000_000_000, 4_000_000_000))
    with Preparation(print) as preparation, startup.starting(preparation):
        preparation.finish([part])
        step = preparation.steps[tmp_path]
        step.done, step.setback = False, "Could not download it: <proxy.internal> refuses."
        yield


def test_before_the_database_is_open_every_request_is_told_so(client, failing_start):
    page = client.get("/library", headers={"Accept": "text/html"})
    assert (page.status_code, page["Refresh"]) == (503, "2") and "default-src" in page["Content-Security-Policy"]
    assert "25% of 4,000 MB" in page.text and "&lt;proxy.internal&gt;" in page.text
    assert client.get("/static/css/base.css").status_code == 200
    assert client.get("/api/v1/health").json()["status"] == "starting"
    reply = client.post("/api/v1/query", QUESTION)
    assert (reply.status_code, reply["Retry-After"], reply.json()["code"]) == (503, "5", "not_ready")


@pytest.mark.parametrize("origin", [{"REMOTE_ADDR": "192.0.2.7"}, {"HTTP_X_FORWARDED_FOR": "192.0.2.7"}])
def test_a_stranger_sees_that_a_download_failed_but_not_why(client, failing_start, origin):
    page = client.get("/", headers={"Accept": "text/html"}, **origin).text
    assert "The download failed" in page and "proxy.internal" not in page


def test_a_page_that_searches_on_the_side_does_not_wait_for_a_download(client, owner, failing_start):
    startup.database_open.set()
    client.force_login(owner)
    page = client.get("/pins/new", {"q": "Who signs off releases?"})
    assert (page.status_code, page["Retry-After"]) == (503, "5") and "The server is starting" in page.text


@pytest.mark.parametrize(("status", "again"), [(401, False), (404, False), (403, True), (429, True)])
def test_a_name_that_the_hub_does_not_know_is_not_tried_again(status, again):
    reply = httpx2.Response(status, request=httpx2.Request("GET", "http://127.0.0.1/api/models/example/absent"))
    with pytest.raises(DownloadFailed) as failure, downloading("example/absent"):
        hf_raise_for_status(reply)
    assert may_pass(failure.value) is again
