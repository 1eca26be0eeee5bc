"""What every part of the JSON API shares."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import OpenApiParameter, inline_serializer
from rest_framework import serializers
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.authentication import BearerAuthentication

PAGING = [
    OpenApiParameter("page", int, description="From 1."),
    OpenApiParameter("page_size", int, description="100 unless given, and at most 1,000."),
]


class Pages(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000


def paged(request: Request, rows: Any, shape: type[serializers.Serializer[Any]], **context: Any) -> Response:
    pages = Pages()
    return pages.get_paginated_response(shape(pages.paginate_queryset(rows, request), many=True, context=context).data)


def page_of(shape: type[serializers.Serializer[Any]]) -> Any:
    """The schema of what `paged` returns."""
    neighbours = {name: serializers.CharField(allow_null=True) for name in ("next", "previous")}
    fields: dict[str, Any] = {"count": serializers.IntegerField(), **neighbours, "results": shape(many=True)}
    return inline_serializer(f"{shape.__name__.removesuffix('Serializer')}Page", fields)


def valid(shape: type[serializers.Serializer[Any]], data: Any, *, partial: bool = False) -> dict[str, Any]:
    serializer = shape(data=data, partial=partial)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = BearerAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "From your account page, or `honestrag token NAME`."}
