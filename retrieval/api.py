from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.authentication import user_of
from retrieval.search import search
from retrieval.serializers import SearchSerializer, sources_of


class SearchView(APIView):
    def post(self, request: Request) -> Response:
        options = SearchSerializer(data=request.data)
        options.is_valid(raise_exception=True)
        return Response({"results": sources_of(search(user_of(request), **options.validated_data))})
