"""What every SearchBackend must do. The cluster is tried both in step and behind."""

import math
from collections import Counter

import numpy as np
import pytest
from django.core.management import call_command

from documents import actions
from documents.models import Chunk, Document
from retrieval.backends import choice
from retrieval.backends.opensearch import mirrors
from retrieval.backends.postgres import merging
from retrieval.backends.registry import backend
from retrieval.filters import SearchFilter
from retrieval.index import consistency, lifecycle
from retrieval.text import tokens
from tests.helpers import texts_found
from tests.retrieval.backends.building import publish, reach, sql
from tests.retrieval.cluster.helpers import QUERY, TERMS, found, ids, retag, texts


@pytest.fixture(params=choice.NAMES, autouse=True)
def each_backend(request, cluster_at_hand):
    choice.move_to(request.param)
    lifecycle.active()
    mirrors.catch_up()


def settled(*arguments, **options):
    """The hits, which must be the same to the last bit before and after the back end has caught up and merged."""
    behind = found(*arguments, **options)
    backend().tidy()
    assert found(*arguments, **options) == behind
    return behind


def by_the_book(visible, limit=10):
    chunks = Chunk.objects.filter(scope__in=visible.scopes)
    chunks = chunks if visible.versions is None else chunks.filter(version__in=visible.versions)
    counts = {chunk.pk: Counter(tokens.terms(chunk.text)) for chunk in chunks}
    average = sum(each.total() for each in counts.values()) / len(counts)
    bm25 = Counter()
    for term in TERMS:
        holders = {pk: each for pk, each in counts.items() if term in each}
        weight = math.log(1 + (len(counts) - len(holders) + 0.5) / (len(holders) + 0.5))
        for pk, each in holders.items():
            bm25[pk] += weight * each[term] / (each[term] + 1.2 * (0.25 + 0.75 * each.total() / average))
    stored = sql(f"SELECT chunk_id, embedding::real[] FROM {lifecycle.active().vector_table}")
    cosines = {pk: float(np.dot(vector, QUERY.astype(np.float16))) for pk, vector in stored if pk in counts}
    return [sorted(each.items(), key=lambda hit: (-hit[1], hit[0]))[:limit] for each in (cosines, bm25)]


def assert_by_the_book(visible):
    hits, expected = settled(visible), by_the_book(visible)
    assert ids(hits) == ids(expected)
    for given, wanted in zip(hits, expected, strict=True):
        assert dict(given) == pytest.approx(dict(wanted), abs=1e-6)


def test_scores_follow_the_formulas_through_every_kind_of_change():
    documents = [publish(texts(4, seed), "hr" if seed % 5 else "it") for seed in range(22)]
    publish(["...", ""])  # chunks without a term count too
    merging.tidy()
    assert_by_the_book(reach("hr", "it"))
    assert_by_the_book(reach("hr", documents=documents[:7]))

    publish(texts(2, 100), replaces=documents[1])
    retag(documents[2], "it")
    retag(documents[5], "hr")
    actions.delete(documents[3], acting_user=None)
    assert_by_the_book(reach("hr"))
    assert_by_the_book(reach("it"))
    assert consistency.problems() == []


def test_hidden_documents_change_no_bit_and_a_revocation_or_deletion_holds_at_once():
    for seed in range(3):
        publish(texts(8, seed))
    alone = settled(reach("hr"))
    assert [len(hits) for hits in alone] == [10, 10]

    publish(["omega 東京 omega"] * 40 + texts(40, 9), "board")
    assert settled(reach("hr")) == alone

    for take_away in (
        lambda document: retag(document, "board"),
        lambda document: actions.delete(document, acting_user=None),
        lambda document: Document.objects.filter(pk=document.pk).delete(),  # by cascade alone
    ):
        loud = publish(["omega 東京 err-4012"] * 20)
        assert settled(reach("hr")) != alone
        take_away(loud)
        assert settled(reach("hr")) == alone


def test_ties_go_to_the_lower_id_and_an_empty_filter_finds_nothing():
    publish(["omega"] * 30)
    table = lifecycle.active().vector_table
    sql(f"UPDATE {table} SET embedding = (SELECT embedding FROM {table} LIMIT 1)")
    oldest = list(Chunk.objects.order_by("pk").values_list("pk", flat=True)[:10])
    assert ids(settled(reach("hr"))) == [oldest, oldest]
    assert ids(found(reach("hr"), terms=[])) == [oldest, []]
    assert ids(found(reach("hr"), vector=None)) == [[], oldest]
    assert found(reach("hr"), ['"*" OR omega', "{{x}}", "omega|2"], None) == [[], []]
    assert found(SearchFilter([])) == found(reach("hr", documents=[])) == found(reach("it")) == [[], []]


def test_a_ready_document_is_found_without_a_worker_and_after_a_reindex(library, teammate, outsider):
    library.add("leave.md", "Staff get 25 days of leave.", "hr")
    assert texts_found(teammate, "leave") == ["Staff get 25 days of leave."]
    assert texts_found(outsider, "leave") == []

    before = lifecycle.active()
    call_command("reindex")
    assert lifecycle.active() != before
    assert ids(found(reach("hr"), ["staff"])) == [[Chunk.objects.get(index_id=lifecycle.active().pk).pk]] * 2
    assert consistency.problems() == []
