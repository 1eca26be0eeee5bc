"""Whether questions can be answered, and the state of each component."""

import sys
from functools import partial
from importlib import import_module
from typing import Any

from django.conf import settings
from django.db import DatabaseError
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from answering.checks import entailment
from answering.gate import calibrations, registry
from documents.ingest import workers
from inference.models import load
from operations.server import parts, startup
from operations.server.preparation import Preparation
from retrieval.backends.opensearch import status as cluster_status
from retrieval.index import lifecycle
from retrieval.models import Index
from retrieval.ranking import paraphrases
from retrieval.search import reranker

HEALTH = inline_serializer(
    "Health", {"status": serializers.CharField(), "components": serializers.DictField(child=serializers.CharField())}
)


def load_models() -> None:
    """Download, convert and load all that answering needs."""
    calibrations.refresh(at_once=True)  # a calibration can decide which gate is in use
    with Preparation(partial(print, file=sys.stderr)) as preparation:
        preparation.finish(parts.models(parts.active_index()))
    lifecycle.active().recipe.embedder()
    reranker()
    for name in paraphrases.model_names():
        paraphrases.embedder(name)
    entailment.model()
    registry.current().fingerprint()
    for model in registry.current().models().values():
        load(model.kind, model.name, settings.RAG_CACHE_DIR, settings.RAG_INFERENCE)
    if settings.RAG_LLM_BASE_URL:
        import_module("answering.formats.llm.endpoint")  # slow to load, so not left to the first question


def report() -> dict[str, Any]:
    """It is public, so it holds no count, name or path."""
    components = dict.fromkeys(("database", "index", "models", "worker"), "unknown")
    components["llm"] = "configured" if settings.RAG_LLM_BASE_URL else "off"
    if not startup.database_open.is_set():
        return {"status": "starting", "components": components}
    try:
        states = {index.state: index for index in Index.objects.all()}
        components["worker"] = "ok" if workers.alive() else "stopped"
    except DatabaseError:
        components["database"] = "unavailable"
    else:
        components["database"] = "ok"
        if (cluster := cluster_status.of_cluster().state) != "off":
            components["cluster"] = cluster
        active = states.get(Index.State.ACTIVE)
        components["index"] = "missing" if not active else "rebuilding" if Index.State.BUILDING in states else "ok"
        components["models"] = "ok" if active and _prepared(active) else "missing"
    usable = components["models"] == "ok" and components.get("cluster") != "unavailable"
    sound = components["worker"] == "ok" and components.get("cluster") not in ("degraded", "unreachable")
    status = "unavailable" if not usable else "ok" if sound else "degraded"
    if components["database"] == "ok" and not startup.ready.is_set():
        status = "starting"
    return {"status": status, "components": components}


def _prepared(index: Index) -> bool:
    return all(part.is_there() for part in parts.models(index))


class HealthView(APIView):
    authentication_classes = ()
    permission_classes = ()

    @extend_schema(responses={200: HEALTH, 503: HEALTH})
    def get(self, request: Request) -> Response:
        """200 once questions get their full answers. It needs no token."""
        health = report()
        return Response(health, 503 if health["status"] in ("unavailable", "starting") else 200)
