"""The audit log of questions, which is also the memory of conversations and the cache of answers."""

import hashlib
import json
import re
from dataclasses import asdict
from datetime import timedelta
from importlib.metadata import version
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import connection, transaction
from django.http import Http404
from django.utils import timezone

from accounts.locks import lock_until_commit
from accounts.models import User
from answering import gate
from answering.models import Conversation, Query, Snapshot
from answering.presenting import Json
from answering.requests import Question
from answering.results import Finding, Turn
from documents import access
from retrieval import profiles, second_look, synonyms
from retrieval.models import Index
from retrieval.serializers import sources_of

CACHED_FOR = timedelta(minutes=30)
LONGEST_ACRONYM = 5
REMEMBERED_TURNS = 4
PURGE_LOCK = "purge"
RELEASE = version("honestrag")
WITHHELD = "This answer quoted a document that has been deleted, or that you may not read."
# A cache hit has ten milliseconds, so its queries are written out rather than built by the ORM each time.
_CACHED = """
    SELECT s.* FROM answering_snapshot s JOIN answering_query q ON q.id = s.query_id
    WHERE q.cache_key = %s AND q.at > %s ORDER BY q.at DESC LIMIT 1
"""
_PURGED = (
    "SELECT DISTINCT target FROM accounts_auditevent WHERE action = 'document.purged' AND target = ANY(%s::uuid[])"
)


def account_of(user: User) -> User | None:
    """None for the command line's guest, who has no account."""
    return None if user._state.adding else user


def conversation_for(user: User, conversation_id: UUID | None) -> Conversation:
    """The user's own, or a new one that is saved with its first question."""
    if conversation_id is None:
        return Conversation(user=account_of(user))
    conversation = Conversation.objects.filter(pk=conversation_id, user=user).first()
    if conversation is None:
        raise Http404("There is no such conversation.")
    return conversation


def history(user: User, conversation: Conversation) -> list[Turn]:
    if conversation._state.adding:
        return []
    snapshots = Snapshot.objects.filter(query__conversation=conversation).exclude(answer={}).order_by("-query__at")
    turns = []
    for snapshot in reversed(snapshots[:REMEMBERED_TURNS]):
        if answer := answer_for(user, snapshot):
            turns.append(Turn(snapshot.standalone, answer["answer"] if answer["facts"] else ""))
        else:
            turns.append(Turn(snapshot.question, ""))
    return turns


def _readable(user: User, snapshot: Snapshot) -> set[str]:
    return {str(pk) for pk in access.readable(user).filter(pk__in=snapshot.documents).values_list("pk", flat=True)}


def cited_in(answer: Json) -> set[str]:
    """The ids of the documents that a recorded Answer quotes."""
    return {source["document_id"] for source in answer.get("sources", ()) if source["cited"]}


def answer_for(user: User, snapshot: Snapshot) -> Json | None:
    """The recorded Answer as far as the user may read it now; None if it cites what they may not."""
    answer: Json = snapshot.answer
    readable = _readable(user, snapshot)
    if not answer or cited_in(answer) - readable:
        return None
    if len(readable) == len(snapshot.documents):
        return answer
    # What was rejected may come from any passage that was found.
    return answer | {"sources": [s for s in answer["sources"] if s["document_id"] in readable], "rejected": []}


def found_for(user: User, snapshot: Snapshot) -> list[Json]:
    readable = _readable(user, snapshot)
    return [source for source in snapshot.found if source["document_id"] in readable]


def settings_of(asked: Question, index: Index) -> Json:
    """All that decides an answer, apart from the question, the documents and the models."""
    limits = asdict(asked.limits) | {"documents": [str(pk) for pk in asked.limits.documents]}
    options = {"format": asked.format, "triage": asked.triage, "top_k": asked.passages, "rerank": asked.rerank}
    gating = {"gate": settings.RAG_GATE, "threshold": gate.threshold(asked.format)}
    searching = {"limits": limits, "index": index.settings, "synonyms": synonyms.fingerprint()}
    return options | gating | searching | {"release": RELEASE}


def models_of(asked: Question, index: Index) -> Json:
    return {
        "embedder": index.recipe.embed_model,
        "second_embedder": settings.RAG_SECOND_EMBED_MODEL if second_look.is_on() else None,
        "third_embedder": next(iter(second_look.model_names()[1:]), None),
        "reranker": settings.RAG_RERANK_MODEL,
        "reader": None if profiles.is_multilingual() else settings.RAG_READER_MODEL,
        "entailment": settings.RAG_ENTAILMENT_MODEL,
        "gate": gate.fitted().fingerprint,
        "inference": settings.RAG_INFERENCE,
        "llm": None if asked.format == "quotes" else settings.RAG_LLM_MODEL,
    }


def _folded(word: re.Match[str]) -> str:
    """Case does not count, but an acronym such as "US" or "IT" is not the word that it spells."""
    return word[0] if word[0].isupper() and 1 < len(word[0]) <= LONGEST_ACRONYM else word[0].casefold()


def cache_key(user: User, asked: Question, query: Query) -> str:
    """It changes with anything that the user may read, and with nothing that they may not."""
    revisions = access.revisions_of(user)
    question = re.sub(r"\w+", _folded, asked.question).rstrip("?!. ")
    endpoint = settings.RAG_LLM_BASE_URL, settings.RAG_LLM_FALLBACK_MODEL, settings.RAG_LLM_CONTEXT_TOKENS
    doubt = gate.threshold("quotes")  # below it, the LLM formats are stricter
    parts = [user.pk, question, query.settings, doubt, query.model_names, endpoint, revisions, timezone.localdate()]
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()


def cached(key: str) -> Snapshot | None:
    since = timezone.now() - CACHED_FOR
    hit = next(iter(Snapshot.objects.raw(_CACHED, [key, since])), None)
    if hit is not None:
        hit.query = next(iter(Query.objects.raw("SELECT * FROM answering_query WHERE id = %s", [hit.pk])))
    return hit


def note_findings(query: Query, snapshot: Snapshot, findings: list[Finding]) -> None:
    scores = ("dense_rank", "sparse_rank", "similarity", "bm25", "logit", "score")
    query.confidence = max((finding.confidence for finding in findings), default=0.0)
    query.searches = [
        {
            "confidence": finding.confidence,
            "passed": finding.passed,
            "passages": [
                {"document_id": str(passage.document_id), "sha256": text_digest(passage.text)}
                | {name: getattr(passage, name) for name in scores}
                for passage in finding.passages
            ],
        }
        for finding in findings
    ]
    passages = list({passage.chunk_id: passage for finding in findings for passage in finding.passages}.values())
    snapshot.found = sources_of(passages)
    snapshot.documents = list({passage.document_id for passage in passages})
    snapshot.trace = [*snapshot.trace, {"stage": "searched", "questions": [finding.question for finding in findings]}]


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def redact(snapshot: Snapshot, document_id: UUID) -> bool:
    """Take a document that was merely found out of a snapshot. False if the rest may repeat it, and must go too."""
    gone = str(document_id)
    if gone in cited_in(snapshot.answer) or all(source["document_id"] != gone for source in snapshot.found):
        return False
    snapshot.documents = [pk for pk in snapshot.documents if pk != document_id]
    snapshot.found = [source for source in snapshot.found if source["document_id"] != gone]
    snapshot.trace, snapshot.standalone = [], snapshot.question
    if snapshot.answer:
        sources = [source for source in snapshot.answer["sources"] if source["document_id"] != gone]
        parts = [part | {"question": snapshot.question} for part in snapshot.answer["parts"]]
        snapshot.answer = snapshot.answer | {"sources": sources, "rejected": [], "parts": parts}
    return True


def _remembered_documents(query: Query) -> set[UUID]:
    """A follow-up is rewritten from the answers before it, so its snapshot may hold their documents' text."""
    earlier = Snapshot.objects.filter(query__conversation=query.conversation_id).exclude(answer={})
    answers = earlier.order_by("-query__at").values_list("answer", flat=True)[:REMEMBERED_TURNS]
    return {UUID(pk) for answer in answers for pk in cited_in(answer)}


@transaction.atomic
def save(query: Query, snapshot: Snapshot) -> None:
    lock_until_commit(PURGE_LOCK, shared=True)
    if query.conversation._state.adding:
        query.conversation.save(force_insert=True)
    else:
        snapshot.documents = sorted({*snapshot.documents, *_remembered_documents(query)})
    query.save(force_insert=True)
    # A purge may have run while this question was being answered.
    with connection.cursor() as cursor:
        cursor.execute(_PURGED, [snapshot.documents])
        purged = cursor.fetchall()
    if all(redact(snapshot, pk) for (pk,) in purged):
        snapshot.save(force_insert=True)


def blank(user: User, asked: Question, conversation: Conversation, index: Index) -> tuple[Query, Snapshot]:
    """The records of a question that has only begun."""
    empty: dict[str, Any] = {"confidence": 0.0, "searches": [], "timings_ms": {}}
    query = Query(
        user=account_of(user),
        username=user.username,
        conversation=conversation,
        status=Query.Status.STOPPED,
        format=asked.format,
        triage=asked.triage,
        settings=settings_of(asked, index),
        model_names=models_of(asked, index),
        **empty,
    )
    text = {"question": asked.question, "standalone": asked.question}
    return query, Snapshot(query=query, answer={}, found=[], trace=[], documents=[], **text)
