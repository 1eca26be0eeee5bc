from contextlib import contextmanager, nullcontext
from unittest import mock

import numpy as np
from django.conf import settings
from django.db import transaction
from django.test import override_settings

from documents import visibility
from retrieval.backends.opensearch import client
from retrieval.backends.postgres.backend import PostgresBackend
from retrieval.backends.registry import backend
from retrieval.index import lifecycle
from retrieval.models import Mirror
from tests.product import free_port
from tests.retrieval.backends.building import points, scope

WORDS = ["alpha", "beta", "gamma", "delta", "kappa", "sigma", "omega", "err-4012", "東京", "zulu"]
TERMS = ("alpha", "omega", "4012", "東京", "absent")
QUERY = points(1, 0)[0]


def texts(count, seed):
    chance = np.random.default_rng(seed)
    odds = 1 / np.arange(1, len(WORDS) + 1)
    return [" ".join(chance.choice(WORDS, chance.integers(1, 30), p=odds / odds.sum())) for _ in range(count)]


def found(visible, terms=TERMS, vector=QUERY, limit=10):
    """Both lists of hits, in order. With the cluster chosen, it fails if PostgreSQL has to step in."""
    chosen = backend()
    forbidden = mock.patch.object(PostgresBackend, "search", side_effect=AssertionError("PostgreSQL stepped in"))
    with nullcontext() if type(chosen) is PostgresBackend else forbidden:
        return [list(scores.items()) for scores in chosen.search(lifecycle.active(), vector, terms, visible, limit)]


def ids(hits):
    return [[chunk for chunk, _ in each] for each in hits]


def ids_from(searcher, visible):
    return [list(scores) for scores in searcher.search(lifecycle.active(), QUERY, TERMS, visible, 10)]


@transaction.atomic
def retag(document, tag):
    document.scope = scope(tag)
    visibility.save(document)


def mirror():
    return Mirror.objects.get(index=lifecycle.active())


def held(query=None, name=None):
    """The ids of the chunks that the cluster itself has."""
    request = {"query": query or {"exists": {"field": "chunk"}}, "sort": ["chunk"], "size": 10_000}
    [reply] = client.cluster().search(name or mirror().name, request)
    return [hit["sort"][0] for hit in reply["hits"]["hits"]]


def indexes():
    return set(client.cluster().call("GET", "_alias"))


@contextmanager
def cluster_down():
    with override_settings(RAG_OPENSEARCH_URL=[f"http://127.0.0.1:{free_port()}" for _ in settings.RAG_OPENSEARCH_URL]):
        yield
