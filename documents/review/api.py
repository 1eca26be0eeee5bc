from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts import rest
from accounts.authentication import user_of
from documents.models import Flag
from documents.review import queue


class FlagSerializer(serializers.ModelSerializer[Flag]):
    document_id = serializers.UUIDField()
    path = serializers.CharField(source="document.path")
    reasons = serializers.ListField(child=serializers.DictField(), help_text="Each with code, label, start and end.")

    class Meta:
        model = Flag
        fields = ["id", "document_id", "path", "kind", "text", "reasons", "state", "created_at"]


class DecisionSerializer(serializers.Serializer[Any]):
    approve = serializers.BooleanField()
    note = serializers.CharField(max_length=queue.LONGEST_NOTE, allow_blank=True, default="")


class QueueView(APIView):
    @extend_schema(parameters=rest.PAGING, responses=rest.page_of(FlagSerializer))
    def get(self, request: Request) -> Response:
        """Flagged passages that wait for a decision, in the documents that you may read. For reviewers."""
        user = user_of(request)
        if not user.has_perm(queue.PERMISSION):
            self.permission_denied(request, "Only a reviewer sees the review queue.")
        return rest.paged(request, queue.waiting_for(user), FlagSerializer)


class DecisionView(APIView):
    @extend_schema(operation_id="review_decide", request=DecisionSerializer, responses=FlagSerializer)
    def post(self, request: Request, flag_id: UUID) -> Response:
        """Let a flagged passage into search, or keep it out."""
        user = user_of(request)
        flag = get_object_or_404(queue.flags_for(user), pk=flag_id)
        decided = queue.decide(flag, acting_user=user, **rest.valid(DecisionSerializer, request.data))
        return Response(FlagSerializer(decided).data)
