import subprocess
import sys

import numpy as np
import onnx
import pytest
from django.conf import settings
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from answering.gate.logistic.sentence_scores import reader
from inference import store
from inference.errors import TooLong
from inference.models import Embedder, load
from inference.store import identity
from retrieval.index import config
from retrieval.search import reranker

FILLER = "The canteen serves soup on most days, and the garden is open in summer. " * 60
ANSWER = "The duty manager signs off every release."


def test_the_int8_embedder_agrees_with_the_original():
    texts = ["Visitors wear a badge at all times.", FILLER[:900]]
    original = load(Embedder, settings.RAG_EMBED_MODEL, settings.RAG_CACHE_DIR, "torch")
    converted = config.configured().embedder()
    assert converted.manifest.onnx
    assert (np.sum(original.embed(texts) * converted.embed(texts), axis=1) > 0.99).all()


@pytest.mark.parametrize(
    ("role", "setting"),
    [("embedder", "RAG_EMBED_MODEL"), ("classifier", "RAG_RERANK_MODEL"), ("reader", "RAG_READER_MODEL")],
)
def test_every_layers_attention_is_exported_as_one_operator(role, setting):
    folder = store.prepare(role, getattr(settings, setting), settings.RAG_CACHE_DIR)
    operators = {node.op_type for node in onnx.load(folder / "model.onnx", load_external_data=False).graph.node}
    assert "MultiHeadAttention" in operators
    assert "Softmax" not in operators


def test_answering_loads_no_torch():
    code = (
        "import django, sys; django.setup()\n"
        "from answering.gate.logistic.sentence_scores import reader; from honestrag_site import urls\n"
        "reader().read('Who?', ['The manager.']); sys.exit('torch' in sys.modules)"
    )
    reader()
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_score_does_not_depend_on_its_batch_mates():
    alone = reranker().relevance("Who signs off releases?", [ANSWER])
    assert reranker().relevance("Who signs off releases?", [FILLER[:400], ANSWER])[1:] == alone


def test_the_embedder_refuses_a_text_rather_than_cut_it():
    with pytest.raises(TooLong, match="reads at most 512"):
        config.configured().embedder().embed([FILLER])


def test_the_reranker_and_the_reader_see_the_end_of_a_long_passage():
    question, passage = "Who signs off releases?", FILLER[: 73 * 34] + ANSWER
    assert reranker().count(passage) > reranker().limit
    with_answer, without = reranker().relevance(question, [passage, FILLER])
    assert with_answer > without + 3
    best = max(reader().read(question, [passage])[0], key=lambda span: span.margin)
    assert "duty manager" in passage[best.start : best.end]


def test_a_question_that_leaves_no_room_is_refused():
    with pytest.raises(TooLong, match="Shorten it"):
        reranker().relevance("why " * 450, [ANSWER])


def test_a_special_token_in_a_document_is_plain_text():
    tokenizer = reranker().tokenizer
    assert tokenizer.encode("a [SEP] b").ids.count(tokenizer.token_to_id("[SEP]")) == 1


@hypothesis_settings(max_examples=50)
@given(
    st.lists(st.sampled_from(["log", "rotation", "antidisestablishment", "4.2.1", "数据"]), min_size=1, max_size=60),
    st.integers(8, 30),
)
def test_windows_fit_and_cover_everything(words, room):
    text, model = " ".join(words), reranker()
    windows = model.windows(text, room)
    assert all(model.count(text[start:end]) <= room for start, end in windows)
    assert all(any(start <= at < end for start, end in windows) for at, c in enumerate(text) if c != " ")


def test_a_model_folder_that_was_retrained_is_another_model(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"one")
    before = identity(str(tmp_path))
    (tmp_path / "model.safetensors").write_bytes(b"other")
    assert identity(str(tmp_path)) != before


def test_an_earlier_layout_serves_on_only_where_the_weights_are_gone(tmp_path, monkeypatch):
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(store, "LAYOUT", 1)
        earlier = store.folder_of("reader", "some/model", tmp_path)
    earlier.mkdir(parents=True)
    weights = tmp_path / "weights"
    store.Manifest(512, ["input_ids"], 2, [], {}, True, "", str(weights)).save(earlier)
    assert store.prepare("reader", "some/model", tmp_path) == earlier
    weights.mkdir()
    assert store.folder_of("reader", "some/model", tmp_path) != earlier
