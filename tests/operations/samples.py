"""A backup of what release 0.1.0 stored: the example handbook, `salaries.md` for `hr`, two users and one question."""

import hashlib
import json
import zipfile
from pathlib import Path

RELEASED = Path(__file__).with_name("release-0.1.0.zip")


def members_of(file):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def altered(file, members=None, *, listed=False, **fields):
    """That backup with other members, which its manifest may list, or with other fields in its manifest."""
    contents = members_of(RELEASED) | (members or {})
    manifest = json.loads(contents["manifest.json"]) | fields
    if listed:
        manifest["sha256"] |= {name: hashlib.sha256(content).hexdigest() for name, content in members.items()}
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in (contents | {"manifest.json": json.dumps(manifest)}).items():
            if content is not None:
                archive.writestr(name, content)
    return file
