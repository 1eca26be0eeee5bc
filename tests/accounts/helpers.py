import re
from contextlib import contextmanager

from django.db import transaction
from django.test import Client

from accounts.actions import add_user
from accounts.models import AuditEvent

PASSWORD = "otter lantern quietly"


@contextmanager
def taken_back():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def person(name, *tags, roles=(), **options):
    return add_user(name, password=PASSWORD, tags=tags, roles=roles, acting_user=None, **options)


def browser_of(user):
    client = Client()
    client.force_login(user)
    return client


def sign_in(name, password=PASSWORD, client=None, **fields):
    return (client or Client()).post("/login", {"username": name, "password": password, **fields})


def is_signed_in(client):
    return client.get("/account").status_code == 200


def link_in(text):
    return re.search(r"/password/[\w-]{40,}", text)[0]


def use_link(path, password=PASSWORD, client=None):
    return (client or Client()).post(path, {"new_password1": password, "new_password2": password})


def events(action, **detail):
    return list(AuditEvent.objects.filter(action=action, detail__contains=detail).order_by("at"))


def edit(client, address, **changes):
    """Open an admin form and send it back with these fields changed."""
    form = client.get(address).context["adminform"].form
    values = {field.name: field.value() for field in form if field.value() not in (None, False)}
    given = {name: [item.pk for item in v] if isinstance(v, list) else v for name, v in changes.items()}
    return client.post(address, {name: value for name, value in (values | given).items() if value is not False})


def act(client, address, action, *objects):
    return client.post(address, {"action": action, "_selected_action": [o.pk for o in objects], "post": "yes"})
