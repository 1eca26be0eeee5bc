"""The models and programs that this installation's settings call for."""

from functools import partial
from pathlib import Path

from django.conf import settings

from answering.gate import registry
from inference import program_process, programs, store
from operations.server.preparation import Part
from retrieval.models import Index
from retrieval.ranking import paraphrases

GATE_LABELS = {"judge": "Judge", "reader": "Reader", "classifier": "Entailment model", "embedder": "Second embedder"}


def database() -> list[Part]:
    if not settings.RAG_EMBEDDED_DATABASE:
        return []
    name, cache_dir = programs.POSTGRESQL.name, settings.RAG_CACHE_DIR
    is_there = partial(programs.is_installed, name, cache_dir)
    fetch = partial(program_process.run, "install", programs.POSTGRESQL, cache_dir)
    return [Part("PostgreSQL", cache_dir / "programs" / name, is_there, fetch, takes_a_lane=False)]


def active_index() -> Index | None:
    """Unlike `lifecycle.active`, it makes none, and so does not wait for the embedder."""
    return Index.objects.filter(state=Index.State.ACTIVE).first()


def embedder(index: Index | None = None, cache_dir: Path | None = None) -> Part:
    """That of the index, or else the one that the settings ask for."""
    name, known_as = (
        (index.recipe.embed_model, index.recipe.embed_identity) if index else (settings.RAG_EMBED_MODEL, "")
    )
    return _model("Embedder", "embedder", name, cache_dir, known_as)


def models(index: Index | None = None, cache_dir: Path | None = None) -> list[Part]:
    """All that answering needs. The embedder is first, for ingest waits for it; then the large ones."""
    gates = registry.current().models().values()
    extra = zip(("Second embedder", "Third embedder"), paraphrases.model_names(), strict=False)
    named: list[tuple[str, store.Role, str]] = [
        *((GATE_LABELS[model.kind.role], model.kind.role, model.name) for model in gates),
        ("Entailment model", "classifier", settings.RAG_ENTAILMENT_MODEL),
        *((label, "embedder", name) for label, name in extra),
        ("Reranker", "classifier", settings.RAG_RERANK_MODEL),
    ]
    return [embedder(index, cache_dir), *(_model(*each, cache_dir) for each in named)]


def _model(label: str, role: store.Role, name: str, cache_dir: Path | None, known_as: str = "") -> Part:
    cache_dir = cache_dir or settings.RAG_CACHE_DIR
    folder = store.folder_of(role, name, cache_dir, known_as)
    fetch = partial(store.prepare, role, name, cache_dir, known_as=known_as)
    return Part(label, folder, folder.exists, fetch, partial(store.progress, folder), gives_way=role != "judge")
