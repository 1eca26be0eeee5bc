from django.urls import path

from documents import views

urlpatterns = [path("documents/<uuid:document_id>/file", views.download, name="download")]
