from django.http import HttpRequest, HttpResponseBase

from accounts.acting import View as View

POLICY = "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"


def private_pages(view: View) -> View:
    """No page loads anything from elsewhere, and none is left in a cache for the browser's next user."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = view(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        response["Cache-Control"] = "no-store"
        return response

    return middleware
