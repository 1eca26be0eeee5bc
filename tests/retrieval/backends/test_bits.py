import itertools
import random

import numpy as np
import pytest
from django.db import transaction
from hypothesis import HealthCheck, given
from hypothesis import settings as trying
from hypothesis import strategies as st

from answering.audit.erasing import purge
from documents import actions
from retrieval.backends import axes, signs
from retrieval.backends.postgres import bits, merging, packs, signing, vectors
from retrieval.backends.registry import backend
from retrieval.index import consistency, lifecycle
from retrieval.models import Index, Pack, SegmentSigns
from tests.retrieval.backends import building
from tests.retrieval.backends.building import elsewhere, points, publish, reach, sql
from tests.retrieval.backends.test_merging import CHANGES, TAGS, apply


@pytest.fixture(autouse=True)
def at_any_size(library, monkeypatch):
    monkeypatch.setattr(merging, "FEWEST_SEGMENTS", 2)
    monkeypatch.setattr(bits, "FEWEST_ROWS", 1)
    monkeypatch.setattr(bits, "MOST_RESCORED", 1)
    seeds = itertools.count(1)  # ids, which seed them otherwise, depend on the tests that ran before
    monkeypatch.setattr(building, "points", lambda number, _: points(number, next(seeds)))


@pytest.fixture
def lossy(monkeypatch):
    """Ceilings that are often too low, so that results show which chunks were rescored."""
    monkeypatch.setattr(signs, "MARGIN", -1)
    monkeypatch.setattr(bits, "POOL", 2)
    monkeypatch.setattr(bits, "FIRST_ROUND", 1)


def found(query, within, limit=5):
    return bits.search(lifecycle.active(), query, within, limit)


def exact(query, within, limit=5):
    return vectors.scan(lifecycle.active(), query, within, limit)


def from_visible_vectors_alone(query, within, limit):
    index, scored = lifecycle.active(), exact(query, within, 1000)
    if len(scored) < limit:
        return None
    stored = dict(sql(f"SELECT chunk_id, embedding::real[] FROM {index.vector_table}"))
    encoded = signs.encode(np.array([stored[chunk] for chunk, _ in scored], np.float32), axes.stored(index))
    probe = signs.probe(query, axes.stored(index))
    rows = list(zip(probe.ceilings(encoded), probe.fine_ceilings(encoded), scored, strict=True))
    first = sorted(sorted(rows)[-2 * limit :], key=lambda row: row[1])[-limit:]
    bar = min(cosine for _, _, (_, cosine) in first)
    return [row[2] for row in rows if row in first or min(row[:2]) >= bar][:limit]


@trying(max_examples=3, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from(CHANGES), min_size=12, max_size=12), st.integers(0, 2**32))
def test_results_follow_from_the_visible_vectors_through_merges_and_changes(lossy, monkeypatch, changes, seed):
    monkeypatch.setattr(packs, "CAPACITY", 15)
    chance, readers = random.Random(seed), (reach("hr"), reach(*TAGS))
    with transaction.atomic():
        for step, change in enumerate([*["add", "add", "merge"] * 3, *changes, "merge"]):
            apply(change, chance)
            for within, query in zip(readers, points(2, [seed, step]), strict=True):
                assert found(query, within, 2) == from_visible_vectors_alone(query, within, 2)
        assert consistency.problems() == []
        transaction.set_rollback(True)


@trying(max_examples=30, suppress_health_check=list(HealthCheck))
@given(st.integers(1, 3000), st.integers(1, 20), st.integers(1, 5000))
def test_the_cut_is_the_one_that_sorting_gives(size, count, distinct):
    numbers = np.random.default_rng(size).integers(0, distinct, size).astype(np.float32)
    assert bits._lowest_of_highest(numbers, count) == np.sort(numbers)[-count:][0]


def test_hidden_chunks_and_merging_change_neither_a_result_nor_the_way_to_it(lossy, monkeypatch):
    monkeypatch.setattr(bits, "FEWEST_ROWS", 100)
    monkeypatch.setattr(bits, "MOST_RESCORED", 0.2)
    publish(["pump"] * 150), publish(["pump"] * 150), publish(["pump"] * 99, "few")
    queries = points(10, 0)

    def results():
        return [found(query, reach(tag)) for tag in ("hr", "few") for query in queries]

    before = results()
    assert all(before[:10]) and before[10:] == [None] * 10
    assert before[:10] != [exact(query, reach("hr")) for query in queries], "the search is approximate here"
    monkeypatch.setattr(building, "points", lambda number, _: np.resize(queries, (number, 384)))
    publish(["pump"] * 300, "board")  # the very best matches
    assert results() == before
    moved = publish(["pump"] * 50)
    merging.tidy()
    assert Pack.objects.get().chunk_count == 350 and results() != before
    actions.change(moved, scope=building.scope("board"), acting_user=None)
    assert results() == before


def test_it_finds_nearly_all_of_the_best_and_leaves_the_rest_to_the_exact_scan(settings, monkeypatch):
    document, queries, within = publish(["pump"] * 600), points(20, 0), reach("hr")
    monkeypatch.setattr(bits, "MOST_RESCORED", 0.3)
    assert np.mean([len({*found(query, within, 10)} & {*exact(query, within, 10)}) for query in queries]) >= 9.9
    query = queries[0]
    assert found(query, reach("hr", documents=[document])) is None
    assert found(query, within, 50) is None
    monkeypatch.setattr(signs, "MARGIN", 10)  # the signs rule out too few
    assert found(query, within) is None
    assert vectors.search(lifecycle.active(), query, within, 5) == exact(query, within)
    monkeypatch.setattr(bits, "MOST_RESCORED", 1)
    assert found(query, within)
    settings.RAG_VECTOR_SEARCH = "exact"
    assert found(query, within) is None


def test_a_search_takes_the_signs_by_default_and_a_purge_leaves_none(library, monkeypatch):
    secret = library.add("a.txt", "The pump is red.")
    library.add("b.txt", "The canteen opens at noon.")
    monkeypatch.setattr(vectors, "scan", None)
    monkeypatch.setattr(bits, "FIRST_ROUND", 1)
    index = lifecycle.active()
    [query] = index.recipe.embedder().embed(["What colour is the pump?"], index.recipe.query_prefix)
    within = reach("everyone")
    assert list(backend().search(index, query, [], within, 1).dense) == [secret.chunks().get().pk]
    purge(secret.pk, acting_user=None)
    assert [len(data) for data in SegmentSigns.objects.values_list("data", flat=True)] == [120]
    assert len(backend().search(index, query, [], within, 1).dense) == 1


@pytest.mark.django_db(transaction=True)
def test_an_index_without_signs_is_searched_exactly_until_they_are_filled_in(lossy):
    busy, *_ = publish(["pump"] * 20), publish(["pump"] * 20), merging.tidy(), publish(["fan"] * 20, "board")
    [query], written = points(1, 0), set(sql("SELECT * FROM retrieval_segmentsigns"))
    SegmentSigns.objects.all().delete()
    Index.objects.update(axes=None)
    assert (found(query, reach("board")), consistency.problems()) == (None, [])
    with transaction.atomic():
        actions.lock(busy)
        elsewhere(signing.fill).result(60)
    assert found(query, reach("board")) and found(query, reach("hr")) is None
    backend().tidy()
    assert set(sql("SELECT * FROM retrieval_segmentsigns")) == written
    assert found(query, reach("hr")) == from_visible_vectors_alone(query, reach("hr"), 5)


def test_a_chunk_is_returned_only_if_its_own_row_is_visible():
    publish(["pump"] * 40)
    [query] = points(1, 0)
    best, *rest = found(query, reach("hr"))
    sql(f"UPDATE {lifecycle.active().vector_table} SET scope_id = NULL WHERE chunk_id = %s", best[0])
    assert found(query, reach("hr"))[:4] == rest


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE retrieval_segmentsigns SET data = substr(data, 121)",
        "UPDATE retrieval_segmentsigns SET data = set_bit(data, 100, 1 - get_bit(data, 100))",
        "UPDATE retrieval_index SET axes = substr(axes, 769) || substr(axes, 1, 768)",
    ],
)
def test_damaged_signs_are_named_with_their_fix(damage):
    publish(["pump", "fan"])
    sql(damage)
    [problem] = consistency.problems()
    assert problem.endswith("signs are not those of their vectors: at least 1. Run `honestrag reindex`.")
