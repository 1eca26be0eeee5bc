"""What a mirror holds in the cluster: for each findable chunk, its terms, its vector, its signs and some ids."""

from base64 import b64encode
from collections.abc import Iterator

import numpy as np
from django.conf import settings

from inference.runtime import Floats
from retrieval.backends import signs
from retrieval.backends.opensearch.client import Json

_NUMBER = {"type": "long"}
_VALUE = {"type": "long", "index": False}
_BYTES = {"type": "binary", "doc_values": True}


def definition(alias: str) -> Json:
    return {
        "aliases": {alias: {}},
        "settings": {
            "number_of_shards": settings.RAG_OPENSEARCH_SHARDS,
            "auto_expand_replicas": f"0-{settings.RAG_OPENSEARCH_REPLICAS}",
            "replication.type": "DOCUMENT",  # so that a replica has a write when it is acknowledged
            "refresh_interval": "60s",  # each batch ends with a refresh of its own
            "max_terms_count": 2**24,
            "merge.policy.expunge_deletes_allowed": 0,
            # OpenSearch's own BM25 counts hidden documents, so it is asked for nothing but a term's frequency.
            "similarity": {"frequency": {"type": "scripted", "script": {"source": "return query.boost * doc.freq;"}}},
        },
        "mappings": {
            "dynamic": "strict",
            "_source": {"enabled": False},
            "properties": {
                **dict.fromkeys(("chunk", "version", "scope"), _NUMBER),
                **dict.fromkeys(("segment", "length"), _VALUE),
                **dict.fromkeys(("vector", "signs"), _BYTES),
                "terms": {
                    "type": "text",
                    "analyzer": "whitespace",
                    "similarity": "frequency",
                    "index_options": "freqs",
                    "norms": False,
                },
            },
        },
    }


def entry_id(version_id: int, number: int) -> str:
    """A version's chunks are counted from 0, so that their number is enough to delete them."""
    return f"{version_id}-{number}"


def encoded(vectors: Floats, axes: Floats) -> Iterator[Json]:
    """Little-endian: the vector in half precision; the words of its signs, then `along` and `scale` as floats."""
    coded = signs.encode(vectors, axes)
    numbers = np.vstack([coded.along, coded.scale]).T.astype("<f4")
    for vector, words, floats in zip(vectors.astype("<f2"), coded.words.T, numbers, strict=True):
        yield {
            "vector": b64encode(vector.tobytes()).decode(),
            "signs": b64encode(words.tobytes() + floats.tobytes()).decode(),
        }


def scored(query: Json, source: str, /, **params: object) -> Json:
    return {"script_score": {"query": query, "script": {"source": source, "params": params}}}


def best(query: Json, limit: int) -> Json:
    """A request for the highest scores. Ties go to the lower chunk id, on whichever shard it is."""
    order = [{"_score": "desc"}, {"chunk": "asc"}]
    return {"query": query, "size": limit, "sort": order, "stored_fields": "_none_", "track_total_hits": False}


def scores_in(reply: Json) -> dict[int, float]:
    """By chunk id, best first. They have single precision."""
    return {hit["sort"][1]: float(np.float32(hit["sort"][0])) for hit in reply["hits"]["hits"]}
