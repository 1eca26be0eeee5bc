import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from answering.checks.evidence import incomplete, own_words
from answering.checks.quotes import find_quote, locate
from tests.answering.checks.building import passage, passages, quote

TEXT = "You can’t claim “private” trips.\nClaims over $1,200 are paid within  24 hours, and are not taxed."
WORDS = st.lists(st.text("abcdefg", min_size=4, max_size=6), min_size=3, max_size=12, unique=True)


@pytest.mark.parametrize(
    ("said", "found"),
    [
        ('You can\'t claim "private" trips.', "You can’t claim “private” trips."),
        ("“trips. Claims over”", "trips.\nClaims over"),
        (" within\u00a024\nhours ", "within  24 hours"),
        ("Claims over ... are paid", "Claims over $1,200 are paid"),
        ("…hours, and are […] taxed…", "hours, and are not taxed"),
    ],
)
def test_white_space_quote_marks_and_an_ellipsis_may_differ(said, found):
    assert TEXT[slice(*locate(said, TEXT))] == found


@pytest.mark.parametrize(
    "said",
    [
        *["", "...", "“ ”", "are", "claims over", "hours and are", "within 42 hours", "are taxed", "nottaxed"],
        *["4 hours", "You can", "You cant claim", "over $1", "200 are paid", "are paid ... Claims over", "(.*) paid"],
    ],
)
def test_nothing_else_may(said):
    assert locate(said, TEXT) is None


def test_text_without_spaces_between_words_is_found():
    assert locate("二十四小时", "必须在二十四小时内报告。") == (3, 8)


@given(WORDS, st.data())
def test_any_run_of_words_is_found_where_it_stands(words, data):
    first = data.draw(st.integers(0, len(words) - 1))
    last = data.draw(st.integers(first + 1, len(words)))
    text = "".join(word + data.draw(st.sampled_from([" ", "\n", "  ", "\t"])) for word in words)
    start, end = locate(" ".join(words[first:last]), text)
    assert text[start:end].split() == words[first:last]


@given(WORDS, st.data())
def test_words_cannot_be_dropped_unmarked_or_reordered(words, data):
    at, text = data.draw(st.integers(1, len(words) - 2)), " ".join(words)
    before, after = " ".join(words[:at]), " ".join(words[at + 1 :])
    assert locate(f"{before} ... {after}", text) == (0, len(text))
    assert locate(f"{before} {after}", text) is None
    assert locate(f"{after} ... {before}", text) is None


@given(st.text(max_size=30), st.text(max_size=60))
def test_any_text_is_either_missing_or_within_bounds(said, text):
    found = locate(said, f"{text} {said}")
    assume(found)
    assert 0 <= found[0] < found[1] <= len(text) + 1 + len(said)


@pytest.mark.parametrize("said", ["share your password", "You must ... share your password"])
def test_a_cut_or_an_ellipsis_cannot_hide_a_not(said):
    source = passage("Lock your screen. You must not share your password. Use a manager.")
    assert find_quote(said, source).text == "You must not share your password."


LONG = "It is not true that " + ", ".join(f"rule number {n} applies to visitors" for n in range(40)) + "."


def test_a_sentence_in_several_units_is_quoted_whole():
    source = passages(LONG, words=1000)[0]
    assert len(source.units) > 1
    found = find_quote("rule number 39 applies", source)
    assert found.text == LONG
    assert not incomplete(found)


def test_a_sentence_that_began_in_another_passage_is_known_to_be_incomplete():
    assert incomplete(find_quote("rule number 39 applies", passages(LONG, words=100)[-1]))


def test_a_row_is_read_with_its_header_and_an_item_with_its_lead_in():
    source = passage("| Role | Days |\n|---|---|\n| Intern | 10 |\n\nNever:\n\n- run\n- shout\n\nAlso.\n\n- smile")
    assert own_words(quote(source, "| Intern | 10 |")) == "Role: Intern; Days: 10"
    assert own_words(quote(source, "shout")) == "Never: shout"
    assert own_words(quote(source, "smile")) == "smile"
