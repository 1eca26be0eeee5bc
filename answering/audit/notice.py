from django.conf import settings
from django.template.defaultfilters import pluralize


def who_can_read_questions() -> str:
    """One sentence for askers, true to this installation's settings."""
    days = settings.RAG_AUDIT_RETENTION_DAYS
    kept = f"for {days} day{pluralize(days)}" if days else "with no time limit"
    traced = settings.RAG_OTLP_CONTENT and (settings.RAG_OTLP_ENDPOINT or settings.RAG_LANGFUSE_URL)
    services = [name for name, on in (("language model", settings.RAG_LLM_BASE_URL), ("tracing service", traced)) if on]
    sent = f"; they are also sent to the {' and the '.join(services)} that your admin chose" if services else ""
    return (
        f"Your questions and their answers are kept {kept}, "
        f"and admins and auditors can read them, which is recorded each time{sent}."
    )
