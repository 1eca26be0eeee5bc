"""The product's settings on a throwaway data folder, whatever the developer's environment says."""

import os
import tempfile

for name in [name for name in os.environ if name.startswith("RAG_") and name != "RAG_CACHE_DIR"] + ["DATABASE_URL"]:
    os.environ.pop(name, None)
os.environ["PYTHON_DOTENV_DISABLED"] = "1"
os.environ["RAG_DATA_DIR"] = os.path.join(tempfile.gettempdir(), f"honestrag-test-{os.getpid()}")  # noqa: PTH118
os.environ["RAG_RATE_LIMIT"] = "off"

from honestrag_site.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
