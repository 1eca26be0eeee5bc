from django.contrib import admin
from django.urls import include, path

from honestrag_site import errors
from operations.metrics.scraping import metrics
from operations.server import progress

admin.site.site_header = admin.site.site_title = "HonestRAG admin"
admin.site.index_title = "Manage"

urlpatterns = [
    path("", include("answering.urls")),
    path("", include("accounts.urls")),
    path("", include("documents.urls")),
    path("metrics", metrics),
    path("starting", progress.notice, name="starting"),
    path("admin/", admin.site.urls),
    path("", include("honestrag_site.api_urls")),
]

handler400 = errors.bad_request
handler403 = errors.forbidden
handler404 = errors.not_found
handler500 = errors.server_error
