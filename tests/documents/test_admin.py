from django.core.files.uploadedfile import SimpleUploadedFile

from accounts.models import Tag
from documents.models import Document
from tests.helpers import drain, texts_found

LIST = "/admin/documents/document/"


def test_upload_inspect_replace_retry_and_delete(client, editor, outsider):
    client.force_login(editor)
    files = [SimpleUploadedFile("a.md", b"Badges are <b>blue</b> & `<i>`."), SimpleUploadedFile("b.pdf", b"%PDF-1.7 x")]
    form = {"uploads": files, "tags": [Tag.objects.get(name="hr").pk], "trust": "internal"}
    assert client.post(f"{LIST}add/", form).status_code == 302
    drain()
    good, bad = Document.objects.all()
    assert "damaged" in client.get(LIST).text
    assert "&lt;i&gt;" in client.get(f"/admin/documents/chunk/?version__document={good.pk}").text
    assert good.path in client.get(f"{LIST}{good.pk}/change/").text

    new = {"title": "Badges", "trust": "partner", "tags": [Tag.objects.get(name="everyone").pk]}
    new["replacement"] = SimpleUploadedFile("a2.md", b"Badges are green.")
    assert client.post(f"{LIST}{good.pk}/change/", new).status_code == 302
    client.post(LIST, {"action": "retry", "_selected_action": [bad.pk]})
    assert Document.objects.get(pk=bad.pk).status == "queued"
    drain()
    assert texts_found(outsider, "badges") == ["Badges are green."]

    client.post(LIST, {"action": "delete_selected", "_selected_action": [good.pk, bad.pk], "post": "yes"})
    assert not Document.objects.exists()


def test_an_upload_must_name_its_audience(client, editor):
    client.force_login(editor)
    reply = client.post(f"{LIST}add/", {"uploads": SimpleUploadedFile("a.md", b"One."), "trust": "internal"})
    assert "tags" in reply.context["form"].errors
    assert not Document.objects.exists()
