"""The check of the search cluster. Whether it holds what the database does is part of the check of the index."""

from documents.ingest import workers
from operations.doctor.findings import Finding, Findings
from retrieval.backends import choice
from retrieval.backends.opensearch import drift, status
from retrieval.models import Mirror

START = "Start the cluster, or correct the RAG_OPENSEARCH_* settings. `honestrag backend postgres` does without it."
SHIP = "Let a worker run, or run `honestrag backend opensearch`."


def examine(*, repair: bool) -> Findings:
    if warning := choice.disagreement():
        yield Finding("warning", warning)
    if repair and choice.current().name == choice.OPENSEARCH:
        yield Finding("ok", f"Documents that had drifted, and were sent again: {drift.repair()}.")
    match status.of_cluster():
        case ("off", _):
            yield Finding("off", "PostgreSQL searches.")
        case ("ok", detail):
            yield Finding("ok", detail)
        case ("filling", detail):
            yield Finding("warning", detail, SHIP)
        case ("degraded", detail):
            yield Finding("warning", detail, "Start the nodes that are missing.")
        case ("unreachable", detail):
            yield Finding("problem", f"PostgreSQL searches, since the cluster cannot be used. {detail}", START)
        case (_, detail):
            yield Finding("problem", f"No question can be answered. {detail}", START)
    if (waiting := status.pending()) and not workers.alive():
        yield Finding(
            "warning", f"Documents that wait for the cluster, and are searched in PostgreSQL: {waiting}.", SHIP
        )
    if left := [f"{mirror.name}*" for mirror in Mirror.objects.filter(index=None)]:
        fix = "A worker deletes them. If the cluster is gone for good, run `honestrag backend postgres --abandon`."
        yield Finding("warning", f"Indexes that are still to be deleted from the cluster: {', '.join(left)}.", fix)
