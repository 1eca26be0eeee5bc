import pytest

from tests.helpers import EXAMPLES
from tests.product import Product


@pytest.fixture(scope="package")
def served(tmp_path_factory):
    """A real server: the runbooks for everyone, the people pages for `hr`, and a token for each of the cast."""
    product = Product(tmp_path_factory.mktemp("api"))
    product.start()
    try:
        product.output("ingest", EXAMPLES / "runbooks")
        product.output("ingest", EXAMPLES / "people", "--tag", "hr")
        product.tokens = {}
        for name, *flags in (("owner", "--admin"), ("teammate", "--tag", "hr"), ("outsider",)):
            product.output("adduser", name, *flags)
            product.tokens[name] = product.output("token", name).strip()
        yield product
    finally:
        product.stop()
