"""The benchmark measures what it says, on data of its own. No test here judges a time."""

import json
import socket

import pytest
from django.core.management import CommandError, call_command
from django.test import override_settings

from accounts.models import User
from inference.errors import SetupError
from operations.bench import baseline, crowd, report, sources, throwaway
from operations.bench.served import Client, Reply
from tests.helpers import texts_found
from tests.product import Product, free_port

QUESTION = json.dumps({"question": "What colour are visitor badges?", "answerable": False})


def test_a_whole_run_gives_every_figure_and_leaves_the_installation_alone(tmp_path):
    for folder in ("docs", "tmp"):
        (tmp_path / folder).mkdir()
    (tmp_path / "docs/badges.md").write_text("# Badges\n\nVisitor badges are blue.\n\n# Keys\n\nKeys hang in the hall.")
    (tmp_path / "docs/.honestrag.yml").write_text("tags: [hr]")
    (tmp_path / "questions.jsonl").write_text(QUESTION)
    (tmp_path / ".env").write_text(f"DATABASE_URL=postgres://me@127.0.0.1:{free_port()}/db\nRAG_RATE_LIMIT=1/day\n")
    product = Product(tmp_path, TMPDIR=str(tmp_path / "tmp"), PYTHON_DOTENV_DISABLED="0")
    product.env |= {"RAG_QUESTIONS_AT_ONCE": "1", "RAG_QUEUE_LENGTH": "1"}
    counts = "--users", 2, "--seconds", 1, "--burst", 12
    done = product.run("bench", "docs", "--questions", "questions.jsonl", "--parts", "all", *counts, "--json")
    assert done.returncode == 0, done.stderr

    figures = json.loads(done.stdout)
    assert (figures["corpus"]["ready"], figures["corpus"]["chunks"]) == (1, 2)
    for part in ("search", "answer"):
        assert figures[part]["ratio"] == figures[part]["usual"]["median_ms"] / figures[part]["median_ms"]
    ingest = figures["ingest"]
    assert ingest["ratio"] == pytest.approx(ingest["chunks_a_second"] / ingest["usual_chunks_a_second"])
    assert 0 < figures["cache"]["server"]["median_ms"] < figures["cache"]["http"]["median_ms"]
    assert 2e8 < figures["memory"]["pss_bytes"] <= figures["memory"]["rss_bytes"]
    burst, load = figures["burst"], figures["load"]
    assert burst["answered"] and burst["turned_away"] and burst["answered"] + burst["turned_away"] == 12
    assert load["answered"] and not load["errors"]
    assert all(f"| {row['measure']} " in done.stderr for row in figures["table"])
    assert not (tmp_path / "data").exists() and not list((tmp_path / "tmp").glob(f"{throwaway.PREFIX}*"))
    assert product.processes() == []


def test_only_a_503_that_says_when_to_come_back_is_no_error():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        unanswered = Client(closed.getsockname()[1], "token").ask("Anyone?")
    replies = [Reply(200, 1), Reply(503, 0.1, retry_after=3), Reply(503, 0.1), Reply(500, 0.1), unanswered]
    figures = crowd.outcome(replies)
    assert (figures["answered"], figures["turned_away"], figures["errors"]) == (1, 1, 3)
    with pytest.raises(SetupError, match="replied nothing"):
        unanswered.checked()


@pytest.mark.parametrize(
    ("replies", "met"),
    [([Reply(200, 1)], None), ([Reply(503, 1, retry_after=1)], True), ([Reply(503, 1), Reply(0, 120)], False)],
)
def test_a_burst_passes_only_if_it_went_past_capacity_without_an_error(replies, met):
    burst = crowd.outcome(replies) | {"requests": len(replies), "answers_afterwards": True}
    assert next(report.rows({"burst": burst})).met is met


def test_a_missed_target_is_shown_as_missed():
    ingest = {"ratio": 2.4, "chunks_a_second": 24, "usual_chunks_a_second": 10}
    assert report.table(list(report.rows({"ingest": ingest}))).endswith("| ≥ 3×   | NO  |")


def test_it_refuses_the_data_of_an_installation():
    with pytest.raises(CommandError, match="on data of its own"):
        call_command("bench", ".", "--questions", "questions.jsonl")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ([], "Give a FOLDER"),
        (["absent", "--questions", "good"], "absent is not a folder"),
        ([".", "--questions", "empty"], "holds no question"),
        ([".", "--questions", "bad"], "line 1"),
        ([".", "--questions", "good", "--count", "0"], "from 1 to 10,000"),
        ([".", "--questions", "good"], "needs rank_bm25 and faiss. Install the `bench` extra"),
    ],
)
def test_bad_input_and_a_missing_extra_are_named(tmp_path, settings, monkeypatch, arguments, reason):
    settings.RAG_DATA_DIR = tmp_path / throwaway.PREFIX / "data"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(baseline, "find_spec", lambda name: None)
    for name, text in {"good": QUESTION, "empty": "", "bad": "Why?"}.items():
        (tmp_path / name).write_text(text)
    with pytest.raises((CommandError, SetupError), match=reason):
        call_command("bench", *arguments)


def test_the_sources_run_searches_watches_and_syncs(library, monkeypatch):
    monkeypatch.setattr(sources, "QUERIES", 1)
    monkeypatch.setattr(sources, "WATCHED_SECONDS", 0.01)
    monkeypatch.setattr(sources.size_timing, "analyse", lambda: None)  # not possible inside a test's transaction
    with override_settings(RAG_WATCH_SECONDS=0):
        figures = sources.measure(220, print)
    assert (figures["unchanged"]["items"], figures["unchanged"]["downloads"]) == (56, 0)
    assert len(list(report.rows({"sources": figures}))) == 4
    found = [texts_found(User.objects.get(username=name), "the water city people") for name in ("one", "many")]
    assert found[0] and found[0] == found[1], "more scopes than go into an array find the same"
