from answering.audit import admin as audit
from answering.insights import admin as insights

__all__ = ["audit", "insights"]
