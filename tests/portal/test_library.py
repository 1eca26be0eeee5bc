from django.core.files.uploadedfile import SimpleUploadedFile

from accounts.models import Tag
from documents.models import Document
from tests.portal.pages import client_of, page_of, texts, with_class


def titles(user, query=""):
    return texts(page_of(user, f"/library?{query}"), f"{with_class('about')}/a")


def upload(user, *tags):
    pks = [Tag.objects.get_or_create(name=name)[0].pk for name in tags]
    body = {"uploads": SimpleUploadedFile("note.md", b"A note."), "tags": pks, "trust": "partner"}
    return client_of(user).post("/library/upload", body, headers={"X-Requested-With": "fetch"})


def test_the_library_filters_what_may_be_read(library, teammate, outsider):
    library.add("a.md", "# Pay\n\nText.", "hr")
    library.add("b.md", "# Vendor terms\n\nOther text.", trust="external")
    library.add("c.pdf", "not a PDF")
    assert titles(teammate) == ["Pay", "Vendor terms", "c.pdf"]
    assert titles(teammate, "tag=hr") == ["Pay"]
    assert titles(teammate, "trust=external") == titles(teammate, "q=terms+B.MD") == ["Vendor terms"]
    assert titles(teammate, "state=failed") == ["c.pdf"]
    assert titles(teammate, "q=%00") == titles(outsider, "tag=hr") == []
    assert "hr" not in texts(page_of(outsider, "/library"), "//option")
    assert "Pay" not in client_of(outsider).get("/library/choices").content.decode()


def test_an_upload_needs_the_permission_and_an_audience_that_the_editor_holds(editor, teammate):
    assert not page_of(teammate, "/library").xpath("//*[@id='upload']")
    assert upload(teammate, "hr").status_code == 403
    assert "required" in upload(editor).json()["detail"]
    assert "valid choice" in upload(editor, "finance").json()["detail"]
    assert "cannot be combined" in upload(editor, "hr", "everyone").json()["detail"]
    assert upload(editor, "hr").status_code == 204
    document = Document.objects.get()
    assert (document.scope.tag_names, document.trust, document.status) == (["hr"], "partner", "queued")
    assert "still being read" in page_of(editor, f"/documents/{document.pk}").text_content()


def test_a_reader_with_no_documents_is_told_whom_to_ask(library, outsider):
    library.add("a.md", "# Pay\n\nText.", "hr")
    assert "Ask an admin to add some" in page_of(outsider, "/").text_content()
