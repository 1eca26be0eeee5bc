import io
import re
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone
from rest_framework.test import APIClient

from accounts.authentication import token_for
from accounts.models import ApiToken
from tests.accounts.helpers import browser_of, events


def token(*arguments):
    printed = io.StringIO()
    call_command("token", *arguments, stdout=printed)
    return printed.getvalue().strip()


def bearer(secret):
    return APIClient(headers={"Authorization": f"Bearer {secret}"})


def test_a_user_makes_a_token_sees_it_once_and_revokes_it(ada):
    client = browser_of(ada)
    page = client.post("/account/tokens", {"name": "Laptop", "days": 30, "read_only": "on"})
    secret = re.search(r'id="secret">([^<]+)<', page.text)[1]
    made = token_for(secret)
    assert (made.user, made.name, made.read_only) == (ada, "Laptop", True)
    assert made.expires_at - made.created_at == pytest.approx(timedelta(days=30), abs=timedelta(hours=1))
    again = client.get("/account").text
    assert "Laptop" in again
    assert secret not in again + str(list(ApiToken.objects.values()))
    client.post(f"/account/tokens/{made.pk}/revoke")
    assert token_for(secret) is None
    assert events("token.revoked")[0].user == ada


def test_nobody_revokes_anothers_token_on_the_account_page(ada, counsel):
    secret = token("counsel")
    assert browser_of(ada).post(f"/account/tokens/{token_for(secret).pk}/revoke").status_code == 404
    assert token_for(secret)


def test_an_expired_token_is_refused_with_the_reason(ada):
    secret = token("ada", "--name", "Nightly job", "--expires", "12h")
    assert bearer(secret).get("/api/v1/stats").status_code == 200
    ApiToken.objects.filter(name="Nightly job").update(expires_at=timezone.now())
    reply = bearer(secret).get("/api/v1/stats")
    assert (reply.status_code, token_for(secret)) == (401, None)
    assert "expired" in reply.json()["detail"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--expires", "soon"], "--expires must be"),
        (["--expires", ""], "--expires must be"),
        (["--expires", "2020-01-01"], "in the past"),
        (["--name", "x" * 101], "at most 100"),
    ],
)
def test_the_command_names_a_bad_option(ada, arguments, cause):
    with pytest.raises(CommandError, match=cause):
        token("ada", *arguments)


def test_a_read_only_token_searches_and_asks_but_changes_nothing(library, owner):
    document = library.add("leave.md", "Staff get 25 days of annual leave.")
    api, address = bearer(token("owner", "--read-only")), f"/api/v1/documents/{document.pk}"
    assert api.get(address).status_code == 200
    assert api.post("/api/v1/search", {"query": "leave"}, format="json").json()["results"]
    assert api.post("/api/v1/query", {"question": "How much leave?"}, format="json").status_code == 200
    for reply in api.delete(address), api.patch(address, {"title": "x"}), api.post("/api/v1/ingest"):
        assert reply.status_code == 403
        assert "read-only" in reply.json()["detail"]


def test_the_rate_limit_counts_per_user_and_says_when_to_retry(library, ada, counsel, settings):
    library.add("leave.md", "Staff get 25 days of annual leave.")
    settings.RAG_RATE_LIMIT, question = (1, 3600), {"question": "How much leave?"}
    assert bearer(token("ada")).post("/api/v1/query", question, format="json").status_code == 200
    api = bearer(token("ada"))
    for reply in (
        api.post("/api/v1/query", question, format="json"),
        api.post("/api/v1/query/stream", question, format="json"),
        browser_of(ada).post("/ask", question),
    ):
        assert reply.status_code == 429
        assert 0 < int(reply["Retry-After"]) <= 3600
    assert bearer(token("counsel")).post("/api/v1/query", question, format="json").status_code == 200
