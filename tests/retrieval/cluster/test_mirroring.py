"""What is particular to the cluster: signs, the outbox, drift, moves and restores."""

import io
import json
import threading
import time
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db import transaction

from answering.audit.erasing import purge
from documents import actions
from documents.models import Chunk
from operations.doctor import cluster as doctor
from retrieval import snapshots
from retrieval.backends import choice
from retrieval.backends.opensearch import client, drift, erasing, mirrors, shipping, status, vectors
from retrieval.backends.postgres import merging
from retrieval.backends.postgres import vectors as stored
from retrieval.backends.postgres.backend import PostgresBackend
from retrieval.backends.registry import backend
from retrieval.index import consistency, lifecycle, trials
from retrieval.models import Mirror, OutboxEntry
from retrieval.search import Retriever
from tests.product import Product
from tests.retrieval.backends.building import elsewhere, points, publish, reach, scope
from tests.retrieval.cluster.helpers import (
    cluster_down,
    found,
    held,
    ids,
    ids_from,
    indexes,
    mirror,
    retag,
    texts,
)


def chunks_of(*documents):
    return sorted(Chunk.objects.filter(version__document__in=documents).values_list("pk", flat=True))


def move(*arguments):
    out, warned = io.StringIO(), io.StringIO()
    call_command("backend", *arguments, "--json", stdout=out, stderr=warned)
    return json.loads(out.getvalue()) | {"warning": warned.getvalue()}


def test_signs_find_what_the_exact_scan_does_and_hidden_vectors_change_nothing(mirrored, monkeypatch):
    monkeypatch.setattr(vectors, "MOST_SCANNED", 0)
    monkeypatch.setattr(vectors, "CANDIDATES", 0)  # so few that the second round is needed
    publish([""] * 600)
    mirrors.catch_up()
    queries = points(8, 7000)
    alone = [found(reach("hr"), [], query, 5) for query in queries]
    exact = [stored.scan(mirrored, query, reach("hr"), 5) for query in queries]
    assert sum(len(set(hits) & set(best)) for (hits, _), best in zip(alone, exact, strict=True)) >= 39

    publish([""] * 600, "board")
    mirrors.catch_up()
    assert [found(reach("hr"), [], query, 5) for query in queries] == alone


def test_the_outbox_commits_with_its_change_and_waits_for_searches_that_began_before_it(mirrored):
    document, visible = publish(texts(6, 1)), reach("hr")
    mirrors.catch_up()
    before = found(visible)
    with pytest.raises(ZeroDivisionError), transaction.atomic():
        retag(document, "board")
        mirrors.catch_up()
        _ = 1 / 0
    document.refresh_from_db()
    assert not OutboxEntry.objects.exists() and held() == chunks_of(document)

    with snapshots.one_moment():
        assert found(visible) == before
        elsewhere(lambda: publish(texts(2, 2), replaces=document)).result()
        shipped = elsewhere(mirrors.catch_up)
        with pytest.raises(TimeoutError):
            shipped.result(0.5)
        assert found(visible) == before  # the old version, and all of it
    shipped.result()
    assert held() == chunks_of(document) == sorted(ids(found(visible))[0])
    assert len(held()) == 2

    late = {"_id": f"{document.current_id}-0", "version": shipping.STRIDE, "version_type": "external_gte"}
    with pytest.raises(client.SearchUnavailable):
        client.cluster().write(mirror().name, [{"delete": late}])


def test_drift_never_shows_in_a_result_and_the_doctor_repairs_it(mirrored, monkeypatch):
    monkeypatch.setattr(drift, "PAGE", 2)
    lost, moved, deleted, *_ = (publish(texts(3, seed)) for seed in range(5))
    mirrors.catch_up()
    retag(moved, "board")
    actions.delete(deleted, acting_user=None)
    assert consistency.problems() == []  # pending is not drift
    OutboxEntry.objects.all().delete()
    gone = {"query": {"term": {"version": lost.current_id}}}
    client.cluster().call("POST", f"{mirror().name}/_delete_by_query?refresh=true", gone)

    right = ids_from(PostgresBackend(), reach("hr"))
    assert ids_from(backend(), reach("hr")) == right
    problems = consistency.problems()
    assert len(problems) == 3 and all(": 1. Run `honestrag doctor --repair`" in each for each in problems)
    assert "sent again: 3" in next(doctor.examine(repair=True)).detail
    assert consistency.problems() == [] and ids(found(reach("hr"))) == right

    first = mirror().name
    client.cluster().call("DELETE", f"{first}-chunks")
    assert ids_from(backend(), reach("hr")) == right
    assert "lost its index" in consistency.problems()[0]
    mirrors.catch_up()
    assert mirror().name != first and ids(found(reach("hr"))) == right

    second = mirror().name  # as if the database were set back, or were a clone whose twin has gone on
    Mirror.objects.update(begun=1, announced=1)
    mirrors.catch_up()
    assert mirror().name != second and held(name=second) == held()


def test_a_move_either_way_changes_no_result_and_loses_no_change(monkeypatch, settings):
    monkeypatch.setattr(shipping, "BATCH", 25)
    for seed in range(18):
        publish(texts(3, seed))
    merging.tidy()
    visible, others, over = reach("hr"), indexes(), threading.Event()
    right = ids_from(backend(), visible)
    scope("it")

    def go_on():
        added = []
        while not over.is_set():
            assert ids_from(backend(), visible) == right
            added.append(publish(texts(1, len(added)), "it"))
            time.sleep(0.1)
        return added

    with cluster_down(), pytest.raises(CommandError, match=r"nothing was moved.*cannot be reached"):
        move("opensearch")
    assert move()["backend"] == "postgres"
    meanwhile = elsewhere(go_on)
    try:
        assert move("opensearch")["backend"] == "opensearch"
    finally:
        over.set()
    added = meanwhile.result()
    mirrors.catch_up()
    assert held({"term": {"scope": scope("it").pk}}) == chunks_of(*added)
    assert ids(found(visible)) == right and consistency.problems() == []

    urls, settings.RAG_OPENSEARCH_URL = settings.RAG_OPENSEARCH_URL, []  # a process that was started before the move
    assert ids(found(visible)) == right
    settings.RAG_OPENSEARCH_URL = urls

    with cluster_down():
        assert "--abandon" in move("postgres")["warning"]
        assert ids(found(visible)) == right
    assert indexes() != others
    assert move("postgres") == {"backend": "postgres", "cluster": "off", "pending": 0, "warning": ""}
    publish(texts(1, 0))
    assert indexes() == others and not OutboxEntry.objects.exists()


def test_the_later_of_a_changed_setting_and_the_command_decides(settings):
    def start(setting, *, as_service):
        settings.RAG_SEARCH_BACKEND = setting
        choice.follow_setting(as_service=as_service)
        return choice.current().name

    assert start("opensearch", as_service=False) == "opensearch"  # a new installation
    assert start("postgres", as_service=False) == start("", as_service=True) == "opensearch"
    lifecycle.active()
    settings.RAG_SEARCH_BACKEND = "opensearch"
    with cluster_down():
        warning = move("postgres", "--abandon")["warning"]
    assert "delete honestrag-" in warning and "RAG_SEARCH_BACKEND says opensearch" in warning
    assert not Mirror.objects.exists()
    assert start("opensearch", as_service=True) == "postgres"  # a restart does not undo the move
    assert start("postgres", as_service=True) == "postgres"
    assert start("opensearch", as_service=True) == "opensearch"


def test_a_purge_a_trial_and_a_reindex_leave_nothing_behind(mirrored, library, teammate, monkeypatch):
    kept, secret = (library.add(f"{word}.md", f"The code word is {word}.", "hr") for word in ("heron", "zebra"))
    assert held() == chunks_of(kept, secret)
    purge(secret.pk, acting_user=None)
    assert held() == chunks_of(kept) and held({"term": {"terms": "zebra"}}) == []
    erasing.expunge()
    assert mirror().purged_at  # the cluster has not let go of it yet
    monkeypatch.setattr(erasing, "RETAINED", timedelta())
    erasing.expunge()
    assert not mirror().purged_at

    before, old = indexes(), mirror().name
    with trials.trial(mirrored.recipe, [kept.current]) as trial:
        assert [hit.path for hit in Retriever(teammate, rerank=False, trial=trial).search("heron", 5)] == ["heron.md"]
    assert indexes() == before
    call_command("reindex")
    lifecycle.drop_retired(timedelta())
    mirrors.catch_up()
    assert indexes() == before - {f"{old}-chunks"} | {f"{mirror().name}-chunks"}
    assert held() == chunks_of(kept) and status.size_in_bytes() > 0


def test_a_restored_backup_is_a_second_installation_on_the_same_cluster(mirrored, library, nodes, tmp_path):
    document = library.add("leave.md", "Staff get 25 days of leave.")
    call_command("backup", tmp_path / "site.zip")
    actions.delete(document, acting_user=None)
    mirrors.catch_up()
    before = indexes()

    restored = Product(tmp_path, RAG_SEARCH_BACKEND="opensearch", RAG_OPENSEARCH_URL=",".join(nodes.urls))
    restored.output("restore", tmp_path / "site.zip")
    assert json.loads(restored.output("backend", "opensearch", "--json"))["pending"] == 0
    [theirs] = indexes() - before
    assert len(held(name=theirs)) == 1 and held() == [] == consistency.problems()

    down = restored.run("search", "leave", "--mode=sparse", "--no-rerank", RAG_OPENSEARCH_URL=restored.url)
    assert (down.returncode, down.stdout) == (1, "")
    assert f"is not available. Try again shortly. {restored.url} cannot be reached" in down.stderr
