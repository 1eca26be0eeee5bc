from django.http import StreamingHttpResponse
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.authentication import user_of
from answering import pipeline, requests
from answering.streaming import stream
from answering.written.llm import LlmUnavailable


class QueryView(APIView):
    def post(self, request: Request) -> Response:
        try:
            return Response(pipeline.ask(user_of(request), requests.parse(request.data)))
        except LlmUnavailable as error:
            return Response({"detail": str(error), "code": "llm_unavailable"}, 503)


class QueryStreamView(APIView):
    def post(self, request: Request) -> StreamingHttpResponse:
        return stream(pipeline.Run(user_of(request), requests.parse(request.data)))
