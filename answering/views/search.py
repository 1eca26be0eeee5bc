"""The search page: passages, not answers."""

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from accounts.authentication import user_of
from accounts.commands import in_words
from accounts.models import User
from answering.output import limits
from answering.output.snippets import result_of
from answering.results import Json
from documents.outages import SearchUnavailable
from documents.views.library import tags_in_use
from inference.errors import SetupError, TooLong
from retrieval import slots
from retrieval.search import Retriever
from retrieval.serializers import SearchSerializer

RESULTS = 20
RELATED = 0.001  # the reranker's score, for a passage that has none of the words
MODES = {"hybrid": "Words and meaning", "sparse": "Words only", "dense": "Meaning only"}


@login_required
@require_GET
def search_page(request: HttpRequest) -> HttpResponse:
    user, given = user_of(request), request.GET
    context: Json = {"words": given.get("q", "").strip(), "tags": tags_in_use(user), "modes": MODES}
    if context["words"]:
        options = {name: given[name] for name in ("mode", "min_trust") if given.get(name)}
        tags = [name for name in given.getlist("tag") if name]
        context |= _outcome(user, SearchSerializer(data={"query": context["words"], "tags": tags, **options}))
        chosen = {"tags": tags, "documents": [], "min_trust": options.get("min_trust")}
        context["asking"] = limits.asking(context["words"], chosen)
    if request.headers.get("X-Requested-With") == "fetch":  # a filter was changed
        return render(request, "portal/search_results.html", context)
    return render(request, "portal/search.html", context, status=400 if "problem" in context else 200)


def _outcome(user: User, serializer: SearchSerializer) -> Json:
    if not serializer.is_valid():
        return {"problem": in_words(serializer.errors)}
    asked = serializer.validated_data
    try:
        with slots.slot(user.pk):  # first, so that the user's scopes are those after the wait
            retriever = Retriever(user, asked["mode"], limits=asked["limits"])
            passages = retriever.search(asked["query"], RESULTS)
    except SearchUnavailable:  # a 503, like the other outages
        raise
    except (TooLong, SetupError) as error:
        return {"problem": str(error)}
    results = [result_of(passage, asked["query"], retriever.index.recipe.language) for passage in passages]
    close = [result for result in results if result["matches"] or result["score"] >= RELATED]
    return {"results": close, "remote": [result for result in results if result not in close]}
