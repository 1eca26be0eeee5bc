"""The cluster behind TLS and a password, away, and short of a node. The last test kills one for good."""

import logging
import threading

import pytest
from django.test import Client

from answering.audit.erasing import purge
from documents.models import Document
from documents.outages import SearchUnavailable
from operations.doctor import cluster as doctor
from operations.server import health
from retrieval.backends.opensearch import mirrors, status
from retrieval.index import consistency
from tests.access.proxy import nginx
from tests.helpers import api_client, texts_found
from tests.product import eventually, free_port
from tests.retrieval.backends.building import elsewhere, publish, reach, scope
from tests.retrieval.cluster.helpers import cluster_down, found, held, texts

DOWN = {"code": "search_unavailable", "detail": "The search cluster is not available. Try again shortly."}
QUESTION = "How many days of leave do staff get?"


def test_tls_and_a_password_work_and_each_mistake_is_named_without_the_secret(mirrored, settings, tmp_path, caplog):
    port, password = free_port(), "open sesame/4012"
    (tmp_path / "users").write_text(f"kb:{{PLAIN}}{password}\n")
    guard = f"auth_basic search; auth_basic_user_file {tmp_path}/users;"
    caplog.set_level(logging.DEBUG)
    with nginx(tmp_path, port, settings.RAG_OPENSEARCH_URL[0], guard) as certificate:
        settings.RAG_OPENSEARCH_URL = [f"https://localhost:{port}"]
        settings.RAG_OPENSEARCH_USER = "kb"
        for ca_file, given, fix in (("", password, "CA_FILE"), (str(certificate), "sesame-wrong", "PASSWORD")):
            settings.RAG_OPENSEARCH_CA_FILE, settings.RAG_OPENSEARCH_PASSWORD = ca_file, given
            with pytest.raises(SearchUnavailable) as refused:
                found(reach("hr"))
            assert f"RAG_OPENSEARCH_{fix}" in refused.value.reason and "sesame" not in refused.value.reason
        settings.RAG_OPENSEARCH_PASSWORD = password
        publish(["alpha", "omega"])
        mirrors.catch_up()
        assert len(held()) == 2 and [len(hits) for hits in found(reach("hr"))] == [2, 2]
    assert "HTTP 401" in caplog.text and "sesame" not in caplog.text


def test_with_the_cluster_down_every_route_says_so_and_changes_catch_up(mirrored, library, teammate, owner):
    old = library.add("old.md", "Staff get 20 days of leave.", "hr")
    api, browser = api_client(teammate), Client(raise_request_exception=False)
    browser.force_login(teammate)
    chat = {"messages": [{"role": "user", "content": QUESTION}]}
    tool = {"name": "ask", "arguments": {"question": QUESTION}}
    with cluster_down():
        for reply in (
            api.post("/api/v1/search", {"query": "leave"}),
            api.post("/api/v1/query", {"question": QUESTION}),
            api.post("/api/v1/query", {"question": QUESTION, "stream": True}),
            api.post("/v1/chat/completions", chat),
            api.post("/v1/chat/completions", chat | {"stream": True}),
            browser.post("/ask", {"question": QUESTION}, headers={"X-Requested-With": "fetch"}),
        ):
            assert (reply.status_code, reply["Retry-After"]) == (503, "5") and DOWN.items() <= reply.json().items()
        page = browser.get("/search?q=leave")
        assert page.status_code == 503 and DOWN["detail"] in page.text
        browser.force_login(owner)
        assert browser.get("/pins/new", {"q": QUESTION}).status_code == 503
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": tool}
        result = api.post("/mcp", call, HTTP_ACCEPT="application/json, text/event-stream").json()["result"]
        assert result["isError"] and DOWN["detail"] in result["content"][0]["text"]
        report = api.get("/api/v1/health")
        assert (report.status_code, report.json()["components"]["cluster"]) == (503, "unavailable")
        assert "cannot be reached" in next(doctor.examine(repair=False)).detail

        assert library.add("new.md", "Staff get 25 days of leave.", "hr").status == "ready"
        with pytest.raises(SearchUnavailable, match="The document is purged"):
            purge(old.pk, acting_user=None)
        assert not Document.objects.filter(pk=old.pk).exists()

    assert status.pending() == 2 and texts_found(teammate, "leave") == ["Staff get 25 days of leave."]
    mirrors.catch_up()
    assert status.pending() == 0 and len(held()) == 1 and consistency.problems() == []
    assert health.report()["components"]["cluster"] == "ok"


def test_killing_a_data_node_during_searches_and_ingest_changes_no_result_and_loses_nothing(mirrored, nodes, settings):
    for seed in range(4):
        publish(texts(10, seed))
    mirrors.catch_up()
    visible, over, rounds = reach("hr"), threading.Event(), {"searches": 0, "files": 0}
    right, other = found(visible), scope("it")

    def repeat(kind, work):
        while not over.is_set():
            work()
            rounds[kind] += 1

    def search():
        assert found(visible) == right

    def ingest():
        publish(texts(5, rounds["files"]), "it")
        mirrors.catch_up()

    def twice_more():
        then = dict(rounds)
        eventually(lambda: any(each.done() for each in running) or all(rounds[k] > then[k] + 1 for k in rounds))

    running = [elsewhere(repeat, "searches", search), elsewhere(repeat, "files", ingest)]
    twice_more()
    nodes.process(2).kill()
    twice_more()
    over.set()
    for each in running:
        each.result()

    settings.RAG_OPENSEARCH_URL = nodes.urls[::-1]  # whichever is asked first
    assert found(visible) == right
    assert len(held({"term": {"scope": other.pk}})) == 5 * rounds["files"] and consistency.problems() == []
    assert status.of_cluster().state == "degraded"
