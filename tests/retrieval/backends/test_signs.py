import hashlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retrieval.backends import axes, signs
from retrieval.index import lifecycle
from retrieval.models import Index

WIDTHS = st.sampled_from([3, 64, 100, 384, 1024])
SEEDS = st.integers(0, 2**32)


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype(np.float32)


def leaning(count, width, seed):
    """Vectors that share a direction and vary most in a few dimensions, and axes that are only roughly right."""
    chance = np.random.default_rng(seed)
    lean = chance.standard_normal(width)
    spread = np.where(np.arange(width) < 3, 3, 0.5)
    vectors = unit(lean + spread * chance.standard_normal((count + 2, width)))
    return vectors[2:], signs.axes_through(vectors[:2])


@settings(max_examples=20)
@given(WIDTHS, SEEDS, st.integers(1, 39))
def test_a_vectors_bits_and_ceiling_do_not_depend_on_its_company_or_its_precision(width, seed, start):
    vectors, directions = leaning(40, width, seed)
    probe = signs.probe(vectors[0], directions)
    together = signs.encode(vectors, directions)
    for part in (slice(start, None), slice(start, start + 1)):
        apart = signs.encode(vectors[part].astype(np.float16).astype(np.float32), directions)
        assert all(np.array_equal(some, every[..., part]) for some, every in zip(apart, together, strict=True))
        assert np.array_equal(probe.ceilings(apart), probe.ceilings(together)[part])
        assert np.array_equal(probe.fine_ceilings(apart), probe.fine_ceilings(together)[part])


@settings(max_examples=10)
@given(st.sampled_from([100, 384, 1024]), SEEDS)
def test_a_ceiling_is_seldom_passed_and_lies_close_above_the_cosine(width, seed):
    vectors, directions = leaning(1000, width, seed)
    encoded = signs.encode(vectors[10:], directions)
    for ceilings, most in ((signs.Probe.ceilings, 1.5), (signs.Probe.fine_ceilings, 0.8)):
        room = np.array([ceilings(signs.probe(q, directions), encoded) - vectors[10:] @ q for q in vectors[:10]])
        assert np.mean(room < 0) < 0.02
        assert room.mean() < most / width**0.5


def test_a_vector_along_the_axes_or_of_nothing_gets_its_cosine():
    directions = np.eye(2, 8, dtype=np.float32)
    vectors = np.vstack([directions, np.zeros((1, 8), np.float32)])
    for query in vectors:
        found = signs.probe(query, directions).ceilings(signs.encode(vectors, directions))
        assert found == pytest.approx(vectors @ query, abs=1e-6)


def test_the_encoding_is_the_one_that_stored_bits_were_made_with():
    vectors = (np.arange(300, dtype=np.float32).reshape(3, 100) * 37 % 101 - 50) / 512
    encoded = signs.encode(vectors, np.eye(2, 100, dtype=np.float32))
    assert hashlib.sha256(b"".join(part.tobytes() for part in encoded)).hexdigest()[:16] == "c593bc865cea5683"


def test_the_axes_hold_most_of_any_real_vector_and_stay_as_first_stored(library):
    index = lifecycle.active()
    stale = Index(pk=index.pk, settings=index.settings)
    vectors = index.recipe.vectors([("", "The kiln is fired on Tuesdays."), ("", "Otters hold hands.")])
    assert np.linalg.norm(vectors @ axes.fix(index).T, axis=1).min() > 0.7
    Index.objects.update(axes=np.eye(2, 384, dtype="<f2").tobytes())
    assert np.array_equal(axes.fix(stale), np.eye(2, 384))
