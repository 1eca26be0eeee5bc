"""The default gate on messages as people send them."""

from datetime import date, timedelta
from types import SimpleNamespace

import pytest
from django.core.management import call_command

from answering import pipeline
from answering.gate import registry
from answering.gate.judge import excerpts
from answering.gate.judge.pool import Wording
from answering.gate.logistic import weights
from answering.history import redaction
from answering.models import Query, Snapshot
from answering.output.citations import Shown
from answering.output.markdown import as_markdown
from answering.requests import Question
from answering.results import Turn
from inference.errors import SetupError
from tests.helpers import api_client, ask
from tests.portal.pages import client_of

RUNBOOK = """# Spool Almost Full

## Meaning

The print server's spool has less than a tenth of its space left.

## Impact

New jobs are turned away once it is full.

## Diagnosis

List the largest jobs with `spoolctl top`.

## Mitigation

Cancel the jobs that are older than a day with `spoolctl prune`.
"""
NEAR_MISS = "Which company runs the expense tool?"


def quotes(answer):
    return " ".join(fact["quote"] for fact in answer["facts"])


def test_a_row_far_down_a_long_table_is_shown_with_its_header(library, outsider):
    towns = [f"Depot {n},{100 + n},Team {n % 7}" for n in range(150)]
    library.add("hotels.csv", "\n".join(["City,Hotel limit (EUR),Booked by", *towns, "Lisbon,135,Travel desk"]))
    answer = ask(outsider, "how much can i spend on a hotel in lisbon")
    assert [fact["quote"] for fact in answer["facts"]] == ["| Lisbon | 135 | Travel desk |"]
    assert answer["answer"].startswith("| City | Hotel limit (EUR) | Booked by |\n| Lisbon")
    assert "> | City | Hotel limit (EUR) | Booked by |  \n> | Lisbon" in as_markdown("Q", Shown(answer), "")
    page = client_of(outsider).get(f"/answers/{answer['id']}").text.partition("Copy as Markdown")[0]
    assert ("Hotel limit (EUR)" in page, "Depot 149" in page, "Depot 7<" in page) == (True, True, False)
    assert ask(outsider, "how much can i spend on a hotel in Oslo")["status"] == "refused"


@pytest.mark.parametrize(("odds", "earlier", "read"), [(3, "", 2), (0, "", 4), (-3, "", 2), (-3, "How do I print?", 4)])
def test_the_judge_reads_on_only_while_it_is_open(monkeypatch, odds, earlier, read):
    monkeypatch.setattr(excerpts, "choose", lambda units, ways: [[]] * excerpts.MOST)
    monkeypatch.setattr(excerpts, "read_each", lambda groups, wording: [SimpleNamespace(answerable=odds)] * len(groups))
    assert len(excerpts.read([], Wording("And in colour?", earlier))) == read


def test_a_day_gets_the_week_that_it_falls_in_and_not_the_week_of_its_number(library, outsider):
    mondays = [date(2031, 1, 6) + timedelta(weeks=n) for n in range(26)]
    weeks = [f"{n},{monday},{monday + timedelta(days=6)},Team {n + 40}" for n, monday in enumerate(mondays, 1)]
    library.add("rota.csv", "\n".join(["Week,From,Until,On call", *weeks]))
    assert quotes(ask(outsider, "who is on call on 12 February")) == "| 6 | 2031-02-10 | 2031-02-16 | Team 46 |"
    assert ask(outsider, "who is on call on 12 November")["status"] == "refused"
    conversation = ask(outsider, "who is on call in week 3")["conversation"]
    assert quotes(ask(outsider, "sorry, I meant week 13", conversation=conversation)).startswith("| 13 |")


def test_a_pasted_alert_gets_its_runbooks_meaning_and_steps_and_a_sibling_does_not(library, outsider):
    library.add("SpoolAlmostFull.md", RUNBOOK)
    pasted = "[FIRING:1] {} instance=print-7 startsAt=2031-02-03T04:05:06Z severity=warning"
    answer = ask(outsider, pasted.format("SpoolAlmostFull"))
    assert all(words in quotes(answer) for words in ("less than a tenth", "spoolctl top", "spoolctl prune"))
    assert [section["section"] for section in answer["outline"]] == ["Meaning", "Impact", "Diagnosis", "Mitigation"]
    assert ask(outsider, pasted.format("TonerCartridgeMissing"))["status"] == "refused"


def test_a_label_in_a_paste_is_not_taken_for_the_alerts_name(library, outsider):
    library.add("fields.md", "# Fields\n\n## User ID\n\nEvery account gets a number when it is created.")
    assert ask(outsider, "ERROR toner cartridge missing user_id=7")["status"] == "refused"


def test_earlier_turns_in_a_dense_script_leave_room_for_the_next_question(library, outsider):
    library.add_example("people/leave.md")
    earlier = (Turn("휴가는 몇일입니까 " * 14, ""),) * 2
    assert pipeline.ask(outsider, Question("How long is parental leave?", earlier=earlier))["parts"]


def test_a_title_alone_gets_the_opening_and_the_outline(library, outsider):
    library.add_example("runbooks/on-call.md")
    answer = ask(outsider, "give me an overview of on call")
    assert quotes(answer).startswith("A shift lasts one week")
    assert [s["section"] for s in answer["outline"]] == ["The rota", "Responding to a page", "After an incident"]


def test_a_story_and_typos_are_answered_without_padding(library, outsider):
    library.add_example("people/leave.md")
    library.add_example("people/expenses.md")
    story = ask(outsider, "I've been in bed with flu since Monday. When do I need something from the doctor?")
    assert "fourth day" in quotes(story)
    assert [source["path"] for source in story["sources"] if source["cited"]] == ["leave.md"]
    typed = ask(outsider, "how big is the lerning budjet")
    assert ("1,200 euros" in quotes(typed), typed["parts"][0]["question"]) == (True, "how big is the learning budget")


def test_each_part_of_a_message_is_judged_on_its_own(library, outsider):
    library.add_example("people/leave.md")
    both = ask(outsider, "vacation days in Germany vs Canada")
    assert (both["status"], "30 days" in quotes(both), "20 days" in quotes(both)) == ("answered", True, True)
    half = ask(outsider, "How long is parental leave? And what is the wifi password?")
    assert (half["status"], [part["state"] for part in half["parts"]]) == ("partial", ["covered", "declined"])


def test_a_conversation_takes_thanks_a_follow_up_and_a_new_topic(library, outsider, owner):
    library.add_example("people/leave.md")
    library.add_example("people/expenses.md")
    conversation = ask(outsider, "How long is parental leave?")["conversation"]
    thanks = ask(outsider, "great, thanks!", conversation=conversation)
    assert (thanks["answer"].startswith("You're welcome"), thanks["facts"], thanks["parts"]) == (True, [], [])
    assert Query.objects.get(pk=thanks["id"]).status == "small_talk"
    assert "two parts" in quotes(ask(outsider, "can I split it?", conversation=conversation))
    changed = quotes(ask(outsider, "what can I spend on meals when travelling", conversation=conversation))
    assert "45 euros" in changed and "parental" not in changed


def test_a_refusal_links_close_sections_and_none_for_another_topic(library, outsider, settings, capsys):
    document = library.add_example("people/expenses.md")
    section = {"document_id": str(document.pk), "title": "Expenses", "section": "Making a claim"}
    answer = ask(outsider, NEAR_MISS)
    assert (answer["status"], answer["related"][0], answer["sources"]) == ("refused", section, [])
    assert ask(outsider, "What is the capital of Peru?")["related"] == []
    settings.RAG_PUBLIC_URL = "https://kb.example"
    link = f"https://kb.example/documents/{document.pk}?section=Making+a+claim"
    chat = api_client(outsider).post("/v1/chat/completions", {"messages": [{"role": "user", "content": NEAR_MISS}]})
    assert f"[Expenses › Making a claim]({link})" in chat.json()["choices"][0]["message"]["content"]
    call_command("ask", NEAR_MISS)
    assert link in capsys.readouterr().out


def test_related_sections_are_those_that_the_asker_may_read_now(library, outsider, owner):
    document = library.add_example("people/expenses.md")
    snapshot = Snapshot.objects.get(pk=ask(outsider, NEAR_MISS)["id"])
    assert redaction.answer_for(outsider, snapshot)["related"]
    assert api_client(owner).patch(f"/api/v1/documents/{document.pk}", {"tags": ["hr"]}).status_code == 200
    assert redaction.answer_for(outsider, snapshot)["related"] == ask(outsider, NEAR_MISS)["related"] == []
    assert redaction.redact(snapshot, document.pk) and snapshot.answer["related"] == []


def test_an_installation_that_tuned_the_earlier_gate_keeps_it_until_it_chooses(library, settings, tmp_path):
    settings.RAG_DATA_DIR = tmp_path
    assert (registry.current().name, "reader" in registry.current().models()) == ("judge", False)
    weights.own_file().write_text(weights.fitted().as_json())
    assert (registry.current().name, "RAG_GATE=judge" in registry.advice()[0]) == ("model", True)
    settings.RAG_GATE = "judge"
    assert (registry.current().name, registry.advice()) == ("judge", [])


def test_heads_are_not_used_on_another_model_than_they_were_fitted_on(library, outsider, settings):
    settings.RAG_JUDGE_MODEL = "google/flan-t5-base"
    with pytest.raises(SetupError, match="fitgate --from-scratch"):
        ask(outsider, NEAR_MISS)


def test_a_name_that_only_the_file_has_tells_two_like_texts_apart(library, outsider):
    library.add("Harbour Office.md", "# Arrival\n\nThe door code is 7310.")
    library.add("Meadow Office.md", "# Arrival\n\nThe door code is 2265.")
    assert quotes(ask(outsider, "What is the door code of the Meadow office?")) == "The door code is 2265."
