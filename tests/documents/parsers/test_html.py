import pytest

from documents.parsers.blocks import Unreadable
from tests.documents.parsers.samples import hidden, links, place_of, shape, texts


def test_a_page_is_read_without_its_machinery(parsed):
    source = """<html><head><title>Rules</title><script>let a;
        </script></head><body><nav>Home</nav><!-- draft -->
        <h2>Leave</h2><p>Ask
        <a href="/hr">the office</a>.<br>Then wait.</body></html><p>Afterthought."""
    document = parsed("a.html", source)
    assert document.title == "Rules"
    assert texts(document) == ["Leave", "Ask the office.\nThen wait.", "Afterthought."]
    assert links(document) == [("the office", "/hr")]
    assert place_of(document, "the office").line == 4


@pytest.mark.parametrize(
    "attribute", ["hidden", 'style="display: none"', 'style="font-size:0"', 'style="color:#fff"', 'class="gone"']
)
def test_unseen_text_is_marked(parsed, attribute):
    document = parsed("a.html", f"<style>.gone {{display:none}}</style><p>Seen.<div {attribute}><p>Unseen.</div>")
    assert (texts(document), hidden(document)) == (["Seen."], ["Unseen."])


def test_white_on_dark_and_print_rules_hide_nothing(parsed):
    source = '<style>@media print {.a {display:none}}</style><p class=a>One<p style="color:#fff;background:#000">Two'
    assert texts(parsed("a.html", source)) == ["One", "Two"]


def test_list_numbers(parsed):
    document = parsed("a.html", '<ol type="a" start="2"><li>x<li value="5">y<li>z</ol>')
    assert [block.marker for block in document.blocks] == ["b.", "e.", "f."]


def test_a_cell_that_spans_rows_is_in_each_of_them(parsed):
    source = "<table><caption>Days</caption><tr><th>Site<th>Role<tr><td rowspan=2>Leeds<td>Clerk<tr><td>Chef</table>"
    document = parsed("a.html", source)
    assert shape(document) == [
        ("caption", "Days"),
        ("header", "| Site | Role |"),
        ("row", "| Leeds | Clerk |"),
        ("row", "| Leeds | Chef |"),
    ]
    assert {block.group for block in document.blocks} == {1}


def test_a_layout_table_is_read_as_text(parsed):
    document = parsed("a.html", "<table><tr><td>Menu<td><h1>Leave</h1><p>Ask.</table>")
    assert shape(document) == [("paragraph", "Menu"), ("heading", "Leave"), ("paragraph", "Ask.")]


def test_a_declared_charset_is_used(parsed):
    assert texts(parsed("a.html", '<meta charset="iso-8859-2"><p>Łódź'.encode("iso-8859-2"))) == ["Łódź"]


@pytest.mark.parametrize(("name", "source"), [("a.html", "<div>" * 5000 + "x"), ("a.md", "> " * 5000 + "x")], ids="hm")
def test_endless_nesting_is_refused(parsed, name, source):
    with pytest.raises(Unreadable, match="nesting"):
        parsed(name, source)
