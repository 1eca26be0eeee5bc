from dataclasses import replace

import numpy as np
import pytest

from documents import actions
from documents.models import Chunk, Document
from retrieval import warming
from retrieval.models import SentenceVectors
from retrieval.ranking import paraphrases, sentence_vectors
from retrieval.search import passage_of, search
from tests.helpers import EXAMPLES

REWORDED = "Somebody nicked my computer on the tube. Whom do I tell?"


@pytest.fixture
def handbook(library):
    library.ingest(path=EXAMPLES)


def test_only_a_question_that_the_reranker_makes_nothing_of_is_ordered_anew(handbook, outsider, settings):
    def scores(question):
        return [(passage.chunk_id, passage.score) for passage in search(outsider, question, top_k=5)]

    plain, reworded = scores("How long are backups kept?"), scores(REWORDED)
    assert search(outsider, REWORDED)[0].path == "security/devices.txt"
    assert reworded == sorted(reworded, key=lambda pair: -pair[1])
    paraphrases._remembered.clear()
    assert scores(REWORDED) == reworded
    settings.RAG_THIRD_EMBED_MODEL = "off"
    without_third = scores(REWORDED)
    assert without_third != reworded
    settings.RAG_SECOND_EMBED_MODEL = "off"
    assert scores("How long are backups kept?") == plain
    assert scores(REWORDED) not in (reworded, without_third)


def test_stored_sentence_vectors_save_the_work_and_change_no_score(handbook, outsider):
    on_demand = search(outsider, REWORDED)
    warming.embed_sentences()
    assert SentenceVectors.objects.count() == Chunk.objects.count() and not warming.waiting()
    paraphrases._remembered.clear()
    assert search(outsider, REWORDED) == on_demand
    assert len(paraphrases._remembered) <= 2 + paraphrases.CLOSEST  # the question twice, and the third's sentences


def test_vectors_of_another_title_or_model_are_not_used(handbook, settings):
    warming.embed_sentences()
    passages = [passage_of(chunk) for chunk in Chunk.objects.all()]
    assert len(sentence_vectors.read(passages)) == len(passages)
    assert not sentence_vectors.read([replace(passage, title="Renamed", section="") for passage in passages])
    settings.RAG_SECOND_EMBED_MODEL = settings.RAG_EMBED_MODEL
    assert not sentence_vectors.read(passages)
    warming.embed_sentences()
    assert len(sentence_vectors.read(passages)) == len(passages)


def test_sentence_vectors_go_with_their_document(handbook, settings):
    settings.RAG_SECOND_EMBED_ON_DEMAND = True
    warming.embed_sentences()
    assert not SentenceVectors.objects.exists()
    settings.RAG_SECOND_EMBED_ON_DEMAND = False
    warming.embed_sentences()
    passage = passage_of(Chunk.objects.first())
    actions.delete(Document.objects.get(pk=passage.document_id), acting_user=None)
    sentence_vectors.write(passage, np.ones((1, 384), np.float32))  # as a worker would that was still at it
    assert {*SentenceVectors.objects.values_list("pk", flat=True)} == {*Chunk.objects.values_list("pk", flat=True)}
    assert SentenceVectors.objects.exists() and not sentence_vectors.read([passage])
