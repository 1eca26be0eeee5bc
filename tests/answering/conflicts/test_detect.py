from dataclasses import replace

import pytest

from answering.checks import entailment
from answering.checks.evidence import own_words
from answering.conflicts.detect import find_conflicts
from answering.results import Candidate, Fact, Finding, Quote
from inference.errors import TooLong
from tests.answering.checks.building import finding, passage, passages, quote

BACKUPS = "How often are backups tested?"


def disagreements(found):
    return find_conflicts([found], [Fact("", found.candidates[0].quote)])


def between(question, first, second, titles=("Policy", "Guide")):
    return disagreements(finding(question, (passage(first, titles[0]), passage(second, titles[1]))))


@pytest.mark.parametrize(
    ("question", "first", "second"),
    [
        (BACKUPS, "Backups are tested monthly.", "We try restoring from backup once a year."),
        (
            "What is the meal allowance?",
            "The meal allowance is $60 per day.",
            "You can spend 45 dollars a day on meals.",
        ),
        ("What colour bin is for batteries?", "Used batteries go in the red bin.", "Batteries go in the yellow bin."),
        ("Do I need a receipt?", "A receipt is required for every expense.", "Don't bother with a receipt."),
        ("Where is the summit held?", "The summit is held in Portugal.", "The summit takes place in Norway."),
    ],
)
def test_two_documents_that_answer_differently_conflict(question, first, second):
    [conflict] = between(question, first, second)
    assert {quote.text for quote in conflict.quotes} == {first, second}
    assert conflict.scopes is None


@pytest.mark.parametrize(
    ("question", "first", "second"),
    [
        (BACKUPS, "Backups are tested quarterly.", "We test the backups every three months."),
        (
            "How soon is a breach reported?",
            "A breach is reported within 72 hours.",
            "Report a breach within three days.",
        ),
        ("Can I share my login?", "Logins must never be shared.", "Your login is for you alone."),
        ("What is needed to merge?", "A merge needs two approvals.", "All tests must pass before a merge."),
        (BACKUPS, "Backups are tested monthly.", "The windows are cleaned once a year."),
    ],
)
def test_agreeing_complementary_and_unrelated_ones_do_not(question, first, second):
    assert between(question, first, second) == []


@pytest.mark.parametrize(
    ("question", "first", "second", "scopes"),
    [
        (
            "How many days off do I get?",
            "Staff in Germany get 30 days off.",
            "Staff in Canada get 20 days off.",
            {"Germany", "Canada"},
        ),
        (
            "How long is the notice period?",
            "Managers give three months' notice.",
            "Drivers give two weeks' notice.",
            {"Managers", "Drivers"},
        ),
        (
            "How long is the notice period?",
            "The notice period is four weeks.",
            "Interns give two weeks' notice.",
            {"in general", "Intern"},
        ),
        (
            "How fast is support?",
            "Premium customers get support within one hour.",
            "On the Basic plan, support takes two days.",
            {"Premium", "Basic"},
        ),
    ],
)
def test_rules_for_different_scopes_are_variants(question, first, second, scopes):
    [variant] = between(question, first, second)
    assert set(variant.scopes) == scopes
    assert all(
        scope in quote.text or scope == "in general"
        for scope, quote in zip(variant.scopes, variant.quotes, strict=True)
    )


def test_one_scope_under_two_names_is_still_a_conflict():
    texts = "Staff in the UK get 30 days off.", "Staff in the United Kingdom get 20 days off."
    assert [found.scopes for found in between("How many days off do staff get?", *texts)] == [None]


def test_a_titles_audience_does_not_turn_a_conflict_into_a_variant():
    texts = "Backups are tested monthly.", "Backups are tested once a year."
    assert [found.scopes for found in between(BACKUPS, *texts, titles=("For managers", "For engineers"))] == [None]


def test_sections_of_one_document_can_be_variants_unless_the_question_picks_one():
    corpus = passages("## Germany\nStaff get 30 days off.\n\n## Canada\nStaff get 20 days off.")
    assert [set(d.scopes) for d in disagreements(finding("How many days off do staff get?", corpus))] == [
        {"Germany", "Canada"}
    ]
    assert disagreements(finding("How many days off do staff in Canada get?", corpus)) == []


def test_a_passage_that_only_the_search_by_meaning_ranked_high_is_read():
    found = finding(
        BACKUPS, (passage("Backups are tested monthly."), passage("We try a restore once a year.", "Runbook"))
    )
    unread = replace(found, candidates=found.candidates[:1])
    assert len(disagreements(unread)) == 1


def test_no_model_is_asked_when_no_other_document_answers(monkeypatch):
    found = finding(BACKUPS, (passage("Backups are tested monthly."), passage("Visitors wear a badge.", "Visits")))
    monkeypatch.setattr(entailment, "model", None)
    assert disagreements(found) == []


def test_a_conflict_is_reported_once_however_many_parts_meet_it():
    found = finding(
        BACKUPS, (passage("Backups are tested monthly."), passage("Backups are tested once a year.", "Ops"))
    )
    assert len(find_conflicts([found, found], [Fact("", c.quote) for c in found.candidates])) == 1


def test_a_row_too_long_for_the_entailment_model_does_not_fail_the_answer():
    cells = " | ".join(f"A-{n}/B-{n}.{n}" for n in range(30))
    table = f"| Bin for batteries | {cells} |\n{'|---' * 31}|\n| yellow | {cells} |"
    first, [second] = passage("Batteries go in the red bin."), passages(table, "Stores", words=2000)
    quotes = quote(first, first.text), Quote(second, second.units[-1].start, second.units[-1].end)
    with pytest.raises(TooLong):
        entailment.judge([(first.text, own_words(quotes[1]))])
    candidates = [Candidate(one, 0.9, "", 5.0, 5.0) for one in quotes]
    assert disagreements(Finding("What colour bin is for batteries?", [first, second], candidates, 1, True)) == []
