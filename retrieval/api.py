from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts import rest
from accounts.authentication import user_of
from retrieval.search import search
from retrieval.serializers import SearchSerializer, SourceSerializer, sources_of


class SearchView(APIView):
    changes_nothing = True

    @extend_schema(
        request=SearchSerializer, responses=inline_serializer("Results", {"results": SourceSerializer(many=True)})
    )
    def post(self, request: Request) -> Response:
        """The best passages among those that you may read."""
        return Response({"results": sources_of(search(user_of(request), **rest.valid(SearchSerializer, request.data)))})
