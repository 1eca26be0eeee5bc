from email.message import EmailMessage

import pytest

from documents.parsers.blocks import Unreadable
from tests.documents.parsers.samples import pdf_of, texts


def mail(subject, body):
    message = EmailMessage()
    message["Subject"], message["From"] = subject, "Zoë <zoe@example.com>"
    message.set_content(body, charset="iso-8859-1")
    return message


def test_one_version_of_the_text_is_read(parsed):
    message = mail("Café", "Open at nine.")
    message.add_alternative("<p>Open at <b>nine</b>.</p>", subtype="html")
    document = parsed("a.eml", bytes(message))
    assert (document.title, texts(document)) == ("Café", ["Café", "From: Zoë <zoe@example.com>", "Open at nine."])


def test_attachments_become_sections_and_a_bad_one_is_a_warning(parsed):
    message = mail("Files", "Voilà.")
    message.add_attachment("# Rules\n\n- Ask.", filename="rules.md")
    message.add_attachment(pdf_of(["Pay monthly."]).tobytes(), "application", "octet-stream", filename="pay.pdf")
    message.add_attachment(bytes(range(256)), "application", "octet-stream", filename="tool.exe")
    message.add_attachment(mail("Earlier", "Forwarded."))
    document = parsed("a.eml", bytes(message))
    assert [(block.level, block.text) for block in document.blocks if block.kind == "heading"] == [
        (1, "Files"),
        (2, "Attachment: rules.md"),
        (3, "Rules"),
        (2, "Attachment: pay.pdf"),
        (2, "Attachment: attachment.eml"),
        (3, "Earlier"),
    ]
    assert {"Voilà.", "Ask.", "Pay monthly.", "Forwarded."} <= set(texts(document))
    assert len(document.warnings) == 1
    assert "tool.exe was not read" in document.warnings[0]


def test_mails_inside_mails_end_with_a_warning(parsed):
    message = mail("Core", "Innermost.")
    for _ in range(12):
        outer = mail("Fwd", "See below.")
        outer.add_attachment(bytes(message), "application", "octet-stream", filename="inner.eml")
        message = outer
    document = parsed("a.eml", bytes(message))
    assert "Innermost." not in texts(document)
    assert "the limit is 8" in document.warnings[0]


def test_an_encrypted_mail_says_so(parsed):
    with pytest.raises(Unreadable, match="encrypted"):
        parsed("a.eml", "Subject: Pay\nContent-Type: application/pkcs7-mime\n\nAAAA")
