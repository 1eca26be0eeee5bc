import logging
import uuid

import boto3
import pytest
from moto.server import ThreadedMotoServer


@pytest.fixture(scope="session")
def s3_server():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


@pytest.fixture
def bucket(s3_server):
    """An empty bucket. Its `settings` are those that lead the product to it."""
    keys = {"aws_access_key_id": "tester", "aws_secret_access_key": "made-up"}
    made = boto3.resource("s3", "us-east-1", endpoint_url=s3_server, **keys).create_bucket(Bucket=uuid.uuid4().hex)
    made.settings = {"RAG_S3_BUCKET": made.name, "RAG_S3_ENDPOINT_URL": s3_server}
    made.settings |= {"RAG_S3_ACCESS_KEY": "tester", "RAG_S3_SECRET_KEY": "made-up"}
    return made
