"""Search in an OpenSearch cluster, which holds a *mirror* of each index. PostgreSQL stays the source of truth."""
