"""A worker that has nothing else to do stores the vectors of the chunks' sentences, oldest chunk first."""

from itertools import islice

import numpy as np
from django.conf import settings
from django.db.models import QuerySet

from documents.ingest import priority, steps, workers
from documents.models import Chunk, Document
from retrieval.models import SentenceVectors
from retrieval.ranking import paraphrases, sentence_vectors
from retrieval.search import passage_of

BATCH = 8  # chunks between two looks for other work


def waiting() -> QuerySet[Chunk]:
    if not paraphrases.is_on() or settings.RAG_SECOND_EMBED_ON_DEMAND:
        return Chunk.objects.none()
    done = SentenceVectors.objects.order_by("chunk_id").values_list("chunk_id", "maker").last()
    last = done[0] if done and done[1] == sentence_vectors.maker() else 0
    return Chunk.objects.filter(pk__gt=last).select_related("version__document").order_by("pk")


def _has_other_work() -> bool:
    return bool(workers.queue_length()) or Document.objects.filter(status__in=Document.BUSY).exists()


def embed_sentences() -> None:
    with steps.lease("sentence vectors") as held:
        if not held or _has_other_work() or not waiting().exists():
            return
        if not SentenceVectors.objects.filter(maker=sentence_vectors.maker()).exists():
            SentenceVectors.objects.all().delete()  # another model's
        while not _has_other_work() and (passages := [passage_of(chunk) for chunk in waiting()[:BATCH]]):
            priority.give_way()
            sentences = [sentence_vectors.sentences_of(passage) for passage in passages]
            vectors = iter(paraphrases.embedder().embed_whole([text for texts in sentences for text in texts]))
            for passage, texts in zip(passages, sentences, strict=True):
                sentence_vectors.write(passage, np.array(list(islice(vectors, len(texts)))))
