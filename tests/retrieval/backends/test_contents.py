from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from retrieval.backends.opensearch import contents
from retrieval.backends.postgres import packs

TERMS = ["a", "err-4012", "§5:", "~urla", "東京"]


@given(st.dictionaries(st.integers(1, 2**40), st.lists(st.sampled_from(TERMS), min_size=1).map(Counter)))
def test_postings_turned_around_give_each_chunk_its_terms(chunks):
    rows = [
        (term, b"".join(packs.ONE_POSTING.pack(pk, held[term], 0) for pk, held in chunks.items() if term in held))
        for term in TERMS
    ]
    lists = packs.joined(rows, packs.POSTING)
    turned = contents.by_chunk(lists, np.array(lists.entries["chunk"]))
    assert {pk: (Counter(text.split()), length) for pk, (text, length) in turned.items()} == {
        pk: (held, held.total()) for pk, held in chunks.items()
    }
