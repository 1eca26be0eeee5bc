from django.urls import path

from answering import views

urlpatterns = [
    path("", views.ask_page, name="ask"),
    path("ask", views.ask, name="ask-stream"),
    path("questions/<uuid:query_id>/found", views.found_anyway, name="found-anyway"),
]
