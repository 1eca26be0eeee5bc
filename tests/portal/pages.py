"""The portal without a browser."""

import lxml.html
from django.test import Client

from tests.helpers import events_of


def client_of(user):
    client = Client()
    client.force_login(user)
    return client


def page_of(user, address):
    response = client_of(user).get(address)
    assert response.status_code == 200
    return lxml.html.fromstring(response.content.decode())


def asked_in_portal(user, question, **options):
    name, data = events_of(client_of(user).post("/ask", {"question": question, **options}))[-1]
    assert name == "answer", data
    return lxml.html.fromstring(data["html"])


def texts(element, path):
    return [" ".join(found.text_content().split()) for found in element.xpath(path)]


def with_class(name):
    return f"//*[contains(concat(' ', @class, ' '), ' {name} ')]"
