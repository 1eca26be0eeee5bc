import json

import pytest

from tests.helpers import EXAMPLES
from tests.product import Product

# In one process, as each start of the command takes seconds.
SET_UP = f"""
import io, json
from django.core.management import call_command
call_command("ingest", {str(EXAMPLES / "runbooks")!r}, stdout=io.StringIO())
call_command("ingest", {str(EXAMPLES / "people")!r}, "--tag", "hr", stdout=io.StringIO())
tokens = dict()
for name, *flags in (("owner", "--admin"), ("teammate", "--tag", "hr"), ("outsider",), ("agent0",), ("agent1",)):
    call_command("adduser", name, *flags, stdout=io.StringIO())
    call_command("token", name, stdout=(printed := io.StringIO()))
    tokens[name] = printed.getvalue().strip()
print(json.dumps(tokens))
"""


@pytest.fixture(scope="package")
def served(tmp_path_factory):
    """A real server: the runbooks for everyone, the people pages for `hr`, and a token for each of the cast."""
    product = Product(tmp_path_factory.mktemp("api")).migrated()
    try:
        product.start()
        product.tokens = json.loads(product.output("shell", "--no-imports", "-c", SET_UP))
        yield product
    finally:
        product.stop()
