from django.contrib import admin
from django.urls import include, path

from answering import api as answering
from documents import api as documents
from honestrag_site import errors
from honestrag_site.health import HealthView
from retrieval.api import SearchView

admin.site.site_header = admin.site.site_title = "HonestRAG admin"
admin.site.index_title = "Manage"

api = [
    path("health", HealthView.as_view()),
    path("search", SearchView.as_view()),
    path("query", answering.QueryView.as_view()),
    path("query/stream", answering.QueryStreamView.as_view()),
    path("documents", documents.DocumentsView.as_view()),
    path("documents/<uuid:document_id>", documents.DocumentView.as_view()),
    path("documents/<uuid:document_id>/file", documents.FileView.as_view()),
    path("documents/<uuid:document_id>/chunks", documents.ChunksView.as_view()),
    path("documents/<uuid:document_id>/retry", documents.RetryView.as_view()),
    path("ingest", documents.RescanView.as_view()),
    path("stats", documents.StatsView.as_view()),
]

urlpatterns = [
    path("", include("answering.urls")),
    path("", include("accounts.urls")),
    path("", include("documents.urls")),
    path("admin/", admin.site.urls),
    path("api/v1/", include(api)),
]

handler400 = errors.bad_request
handler403 = errors.forbidden
handler404 = errors.not_found
handler500 = errors.server_error
