from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.http import FileResponse
from rest_framework import serializers
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.authentication import user_of
from documents import access, actions, originals, stats
from documents.models import Document
from documents.serializers import ChangeSerializer, ChunkSerializer, DocumentSerializer, UploadSerializer


class Pages(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000


def _shown(request: Request, documents: Any, *, many: bool = False) -> Any:
    return DocumentSerializer(documents, many=many, context={"readable": access.readable(user_of(request))}).data


def _valid(serializer: serializers.Serializer[Any]) -> dict[str, Any]:
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


class DocumentsView(APIView):
    def get(self, request: Request) -> Response:
        pages = Pages()
        documents: QuerySet[Document] = access.readable(user_of(request)).prefetch_related("scope__tags")
        return pages.get_paginated_response(_shown(request, pages.paginate_queryset(documents, request), many=True))

    def post(self, request: Request) -> Response:
        """One `file` gives a Document, several a list of them. Either all are accepted or none."""
        user = user_of(request)
        access.require(user, "add")
        given = _valid(UploadSerializer(data=request.data))
        replaces = access.document_for(user, given["replaces"], to="change") if "replaces" in given else None
        with transaction.atomic():
            scope = access.audience(given["tags"], acting_user=user, keeping=replaces.scope if replaces else None)
            documents = [
                actions.upload(file, scope=scope, trust=given.get("trust"), replaces=replaces, acting_user=user)
                for file in given["file"]
            ]
        shown = _shown(request, documents, many=True)
        return Response(shown if len(shown) > 1 else shown[0], 202)


class DocumentView(APIView):
    def get(self, request: Request, document_id: UUID) -> Response:
        return Response(_shown(request, access.document_for(user_of(request), document_id)))

    def patch(self, request: Request, document_id: UUID) -> Response:
        user = user_of(request)
        document = access.document_for(user, document_id, to="change")
        fields = _valid(ChangeSerializer(data=request.data, partial=True))
        if "tags" in fields:
            fields["scope"] = access.audience(fields.pop("tags"), acting_user=user, keeping=document.scope)
        if fields.get("successor"):
            fields["successor"] = access.document_for(user, fields["successor"])
        return Response(_shown(request, actions.change(document, acting_user=user, **fields)))

    def delete(self, request: Request, document_id: UUID) -> Response:
        user = user_of(request)
        actions.delete(access.document_for(user, document_id, to="delete"), acting_user=user)
        return Response(status=204)


class FileView(APIView):
    def get(self, request: Request, document_id: UUID) -> FileResponse:
        user = user_of(request)
        return originals.download(access.document_for(user, document_id), acting_user=user)


class ChunksView(APIView):
    def get(self, request: Request, document_id: UUID) -> Response:
        pages = Pages()
        chunks = access.document_for(user_of(request), document_id).chunks().filter(held=False)
        return pages.get_paginated_response(ChunkSerializer(pages.paginate_queryset(chunks, request), many=True).data)


class RetryView(APIView):
    def post(self, request: Request, document_id: UUID) -> Response:
        user = user_of(request)
        document = actions.retry(access.document_for(user, document_id, to="change"), acting_user=user)
        return Response(_shown(request, document), 202)


class RescanView(APIView):
    def post(self, request: Request) -> Response:
        user = user_of(request)
        if not user.is_superuser:
            self.permission_denied(request, "Only an admin may rescan the watched folders.")
        return Response({"folders": actions.rescan(acting_user=user)}, 202)


class StatsView(APIView):
    def get(self, request: Request) -> Response:
        return Response(stats.counts(access.readable(user_of(request))))
