"""Run in today's shell, on the data that `make.py` made: all that 0.3.0 stored must be there, and must work."""

import json
import os
from pathlib import Path

from django.core.management import call_command
from django.db import connection
from django.test import Client

from accounts.models import User
from answering.gate.logistic import weights
from documents.ingest import workers
from documents.models import Document, Version
from retrieval import search
from retrieval.backends.registry import backend
from retrieval.index import consistency, lifecycle

record = json.loads(Path(os.environ["RECORD"]).read_text())
ada, ben = (User.objects.get(username=name) for name in ("ada", "ben"))
before = record["answer"]


def by_words(user, words):
    return search.search(user, words, mode="sparse", rerank=False, top_k=3)


with connection.cursor() as cursor:
    for table, count in record["rows"].items():
        cursor.execute(f"SELECT count(*) FROM {table}")
        assert cursor.fetchone()[0] >= count, f"{table} has lost rows"
assert consistency.problems() == []
assert [[passage.path, passage.bm25] for passage in by_words(ada, "bonus pool depot")] == record["bm25"]
assert by_words(ben, "bonus pool") == []
backend().tidy()
assert not lifecycle.active().segments.filter(signs=None).exists() and consistency.problems() == []
assert ben.check_password("a long and private phrase")
for version in Version.objects.all():
    with version.file.open("rb") as original:
        assert original.read(), version.name

browser = Client(SERVER_NAME="localhost")
assert browser.get(f"/answers/{before['id']}").status_code == 302
browser.cookies["sessionid"] = record["session"]
for address in (f"/answers/{before['id']}", f"/conversations/{before['conversation']}"):
    page = browser.get(address)
    assert page.status_code == 200 and "13 loading bays" in page.text, address

assert weights.fitted().fingerprint == record["gate"]
script = Client(SERVER_NAME="localhost", headers={"Authorization": f"Bearer {record['token']}"})
question = {"question": "How many loading bays does the Riga depot have?"}
assert "28 loading bays" in script.post("/api/v1/query", question, "application/json").json()["answer"]

serving = lifecycle.active()
while workers.run_next_task():  # the stored tasks and those that they queue; nothing sweeps up one that is lost
    pass
assert set(Document.objects.values_list("status", flat=True)) == {"ready"}
assert lifecycle.active() != serving and consistency.problems() == []
assert {passage.path for passage in by_words(ben, "forklifts pallets")} == {"read.md", "unread.md"}

# Cleo may read nothing, so this fit can only come from the kept readings.
Path("ada.pickle").rename("cleo.pickle")
call_command("fitgate", "--set", "questions.jsonl", "cleo", "40", "--keep", ".", "--out", "refitted.json")
refitted, stored = json.loads(Path("refitted.json").read_text()), weights.fitted()
assert refitted["threshold"] == stored.threshold
assert all(abs(refitted["unit"]["weights"][name] - weight) < 0.01 for name, weight in stored.unit.weights.items())
print("All is there.")
